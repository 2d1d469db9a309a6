"""The window's menus, actions and keyboard shortcuts."""
