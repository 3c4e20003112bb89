"""A bundled dataset and recorded answers that show the whole path without a key or a download."""
