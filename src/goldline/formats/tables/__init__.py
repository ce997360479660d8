"""Tables: CSV, TSV, spreadsheets and JSON records."""
