"""Results for people to read: tables of text, charts, and self-contained HTML pages."""
