"""Canvas, Moodle and spreadsheets: class lists, downloads and workbooks in, and marks out."""
