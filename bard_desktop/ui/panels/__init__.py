"""The tabs of the side panel. This module is the only one in the package that depends on `MainWindow`."""

import asyncio
from collections.abc import Iterator

lazy from bard_desktop.ui.main_window import MainWindow
lazy from bard_desktop.ui.panels.base import PanelContext
lazy from bard_desktop.ui.panels.continuation import ContinuePanel
lazy from bard_desktop.ui.panels.controller import PanelController
lazy from bard_desktop.ui.panels.line.panel import LinePanel
lazy from bard_desktop.ui.panels.words.panel import WordsPanel
lazy from bard_desktop.ui.widgets.entry_list import EntryList
lazy from bard_desktop.ui.widgets.model_status_bar import ModelStatusBar


def create_panel_context(window: MainWindow) -> PanelContext:
    return PanelContext(
        document=window.document,
        settings=window.settings,
        editor=window.text_edit,
        tabs=window.panel_tabs,
        show_panel=window.show_panel,
        show_notice=window.editor_pane.notice_bar.show_notice,
    )


def install_panels(window: MainWindow) -> PanelController:
    """Add the panels to `window`, and load the model if generation is enabled. Requires the qasync event loop."""
    controller = PanelController(create_panel_context(window), window)
    window.add_panel(controller.line_panel, "Line", generative=True)
    window.add_panel(controller.continue_panel, "Continue", generative=True)
    window.add_panel(controller.options_panel, controller.options_tab_title, generative=True)
    window.add_panel(controller.words_panel, "Words", generative=False)
    window.add_actions(
        [controller.stop_action, controller.user_voices_action, controller.models_action], generative=True
    )
    window.menus.context_menu_builders.append(controller.add_word_actions)
    window.text_edit.enter_pressed.connect(controller.continue_panel.generate_model_turn)
    window.generation_toggled.connect(controller.set_generation_enabled)
    window.closing.connect(controller.shut_down_services)
    controller.set_generation_enabled(window.generation_enabled)
    return controller


async def install_panels_async(window: MainWindow) -> PanelController:
    """Call `install_panels`, first yielding to the event loop after each import so that typing is not blocked."""
    for _ in _import_panel_classes():
        await asyncio.sleep(0)
    return install_panels(window)


def _import_panel_classes() -> Iterator[type]:
    """Resolve one lazy import in each iteration."""
    yield EntryList
    yield WordsPanel
    yield ModelStatusBar
    yield ContinuePanel
    yield LinePanel
    yield PanelController
