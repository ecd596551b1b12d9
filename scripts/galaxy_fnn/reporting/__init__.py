"""What users read: messages, figures, and the PDF reports."""
