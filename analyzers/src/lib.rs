//! Source text to imports, and imports to files.
