//! Colours and pixels.

pub type Colour = [u8; 3];

pub const INK: Colour = [0x22; 3];
pub const GREY: Colour = [0x77; 3];
pub const FAINT: Colour = [0xe4; 3];
pub const WHITE: Colour = [0xff; 3];

/// Okabe and Ito's palette, which readers with any common colour blindness can tell apart; without its yellow.
pub const PALETTE: [Colour; 7] = [
    [0x00, 0x72, 0xb2],
    [0xd5, 0x5e, 0x00],
    [0x00, 0x9e, 0x73],
    [0xcc, 0x79, 0xa7],
    [0xe6, 0x9f, 0x00],
    [0x56, 0xb4, 0xe9],
    [0; 3],
];

/// Rows of pixels.
pub struct Image {
    pub width: usize,
    pub pixels: Vec<Colour>,
}

/// `over` laid on `under` with this opacity.
pub fn blend(under: Colour, over: Colour, opacity: f64) -> Colour {
    std::array::from_fn(|k| (f64::from(under[k]) * (1.0 - opacity) + f64::from(over[k]) * opacity).round() as u8)
}

pub fn png(image: &Image) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, image.width as u32, (image.pixels.len() / image.width) as u32);
    encoder.set_color(png::ColorType::Rgb);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(image.pixels.as_flattened()));
    written.expect("the image is a whole number of rows");
    bytes
}
