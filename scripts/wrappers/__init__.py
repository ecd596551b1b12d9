"""Generate tools/*.xml, the workflows and docs/reference.md from the option declarations: `python -m wrappers`."""
