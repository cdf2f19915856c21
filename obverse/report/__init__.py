"""What people read: tables in the terminal, and self-contained HTML pages with figures."""
