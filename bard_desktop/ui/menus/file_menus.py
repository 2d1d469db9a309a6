"""The File and Library menus."""

from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from bard_desktop.ui.menus.context import MenuContext, StandardKey
from bard_desktop.ui.widgets.escaping import escape_menu_text
lazy from bard_desktop.poem.export.options import Layout
lazy from bard_desktop.ui.library.packet_dialog import PacketDialog


def build_file_menu(context: MenuContext, menu: QMenu) -> None:
    file_controller = context.file_controller
    context.add_action(menu, "new", "&New", file_controller.create_document, StandardKey.New)
    context.add_action(menu, "open", "&Open…", file_controller.show_open_dialog, StandardKey.Open)
    recent_menu, recovered_menu = menu.addMenu("Open &Recent"), menu.addMenu("Recovered &Work")
    context.actions["recent"] = recent_menu.menuAction()
    menu.aboutToShow.connect(partial(_populate_file_menus, context, recent_menu, recovered_menu))
    menu.addSeparator()
    context.add_action(menu, "save", "&Save", file_controller.save_document, StandardKey.Save)
    context.add_action(
        menu, "save_as", "Save &As…", file_controller.show_save_dialog, StandardKey.SaveAs, "Ctrl+Shift+S"
    )
    context.add_action(menu, "export", "&Export…", partial(open_export_dialog, context), "Ctrl+E")
    context.add_action(
        menu, "print", "&Print…", partial(open_export_dialog, context, to_printer=True), StandardKey.Print
    )
    menu.addSeparator()
    quit_action = context.add_action(menu, "quit", "&Quit", context.window.close, "Ctrl+Q", StandardKey.Close)
    quit_action.setMenuRole(QAction.MenuRole.QuitRole)


def build_library_menu(context: MenuContext, menu: QMenu) -> None:
    library, commands = context.library, context.commands
    context.add_toggle(menu, "library", "Show &Library", commands.set_library_visible, "Ctrl+\\")
    context.add_action(menu, "quick_open", "&Quick Open…", library.show_quick_open, "Ctrl+Shift+O")
    context.add_action(menu, "search_library", "S&earch the Library", commands.search_library, "Ctrl+Shift+L")
    menu.addSeparator()
    context.add_action(menu, "new_poem", "&New Poem", library.create_poem, "Ctrl+Shift+N")
    context.add_action(menu, "add_poem", "&Add This Poem", library.add_open_poem)
    context.add_action(menu, "rename", "&Rename…", library.prompt_for_title)
    context.add_action(menu, "status", "Set Stat&us…", library.prompt_for_status)
    context.add_action(menu, "duplicate", "&Duplicate", library.duplicate_poem)
    context.add_action(menu, "trash", "Move to &Trash…", library.confirm_trash)
    menu.addSeparator()
    context.add_action(menu, "submissions", "&Submissions…", library.show_submissions, "Ctrl+Shift+E")
    menu.addSeparator()
    context.add_action(menu, "import", "&Import a Folder…", library.choose_import_directory)
    context.add_action(menu, "library_directory", "&Choose Folder…", library.choose_library_directory)
    context.add_action(menu, "poet_name", "&Your Name…", library.prompt_for_default_byline)


def open_export_dialog(context: MenuContext, layout: Layout | None = None, to_printer: bool = False) -> None:
    service = context.library.create_packet_service()
    dialog = PacketDialog(service, [service.get_open_entry()], context.window, layout or Layout.READING)
    dialog.open()
    if to_printer:
        dialog.choose_printer()


def _populate_file_menus(context: MenuContext, recent_menu: QMenu, recovered_menu: QMenu) -> None:
    file_controller, settings = context.file_controller, context.settings
    recent_menu.clear()
    for path in settings.get_recent_files():
        recent_menu.addAction(
            escape_menu_text(f"{path.name}  —  {path.parent}"), partial(file_controller.open_file, path)
        )
    recent_menu.setEnabled(not recent_menu.isEmpty())
    recent_menu.addSeparator()
    recent_menu.addAction("&Clear the List", partial(settings.set_recent_files, []))
    recovered_menu.clear()
    for recovered in file_controller.recovered_documents:
        name = (
            recovered.path.name
            if recovered.path
            else recovered.poem.title or next(filter(None, recovered.poem.texts), "")
        )
        label = f"{name[:50] or 'Untitled'}  —  {recovered.modified_time:%d %B, %H:%M}"
        recovered_menu.addAction(escape_menu_text(label), partial(file_controller.recover_document, recovered))
    recovered_menu.menuAction().setVisible(bool(file_controller.recovered_documents))
