"""SQL as text: quoting and layout."""
