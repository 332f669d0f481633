//! Outlines, revisions and the forecast of breaks through the public API, on projects in memory.

mod forecast;
mod go;
mod outline;
mod pair;
mod python;
mod rust;
mod script;
