"""Measure speed, memory and accuracy. docs/performance.md has the commands and the current figures."""
