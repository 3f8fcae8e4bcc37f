//! Pictures: the plots and the page of a report, and the space-time diagram of a trial.

mod availability;
mod axis;
mod canvas;
mod diagram;
mod figures;
mod files;
mod font;
mod image;
mod markup;
mod page;
mod painting;
mod plot;
mod raster;

pub use diagram::Diagram;
pub use page::Report;
