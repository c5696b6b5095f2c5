//! Measuring, decoding, comparing, resizing and encoding pictures, within a limit on their size.

use std::fmt::Display;
use std::io::Cursor;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use fast_image_resize::images::{TypedCroppedImage, TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use fast_image_resize::{self as resize, ResizeAlg, ResizeOptions, Resizer};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, RgbImage, RgbaImage};

use crate::error::hinted;
use crate::geometry::Size;
use crate::text::count;

/// Three 8K screens.
pub const MAX_PIXELS: u64 = 100_000_000;
pub const MAX_FILE_BYTES: u64 = 256 << 20;
/// A picture is resized in bands, so that the resizer's own buffer stays small.
const BAND_ROWS: usize = 256;

/// What a picture's header says.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub size: Size,
    pub is_png: bool,
    has_alpha: bool,
}

pub fn check_size(size: Size) -> Result<()> {
    match size.pixels() {
        0 => Err(hinted(format!("{size} has no pixels"), "give the width and height in pixels")),
        1..=MAX_PIXELS => Ok(()),
        _ => Err(too_large(size)),
    }
}

fn too_large(what: impl Display) -> anyhow::Error {
    let millions = MAX_PIXELS / 1_000_000;
    hinted(format!("{what} is over the limit of {millions} million pixels"), "crop or shrink the picture")
}

fn decoder(bytes: &[u8]) -> Result<(impl ImageDecoder + '_, Header)> {
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    let is_png = reader.format() == Some(ImageFormat::Png);
    let decoder = reader.into_decoder().map_err(|error| match error {
        ImageError::Limits(_) => too_large("it"),
        _ => hinted(format!("not a readable picture: {error}"), "use PNG, JPEG or WebP"),
    })?;
    let (width, height) = decoder.dimensions();
    let size = Size::new(width, height);
    check_size(size)?;
    let header = Header { size, is_png, has_alpha: decoder.color_type().has_alpha() };
    Ok((decoder, header))
}

/// Tells the format by content, not by file name, and decodes no pixel.
pub fn header(bytes: &[u8]) -> Result<Header> {
    Ok(decoder(bytes)?.1)
}

/// The picture's pixels as they are stored.
pub fn decode(bytes: &[u8]) -> Result<DynamicImage> {
    DynamicImage::from_decoder(decoder(bytes)?.0).context("the picture is damaged")
}

/// Gives the PNG of the picture, upright, unless it is such a PNG already, and whether it was turned.
pub fn upright_png(bytes: &[u8]) -> Result<(Option<Vec<u8>>, bool)> {
    ensure!(!bytes.starts_with(b"version https://git-lfs"), "a Git LFS pointer; run `git lfs pull`");
    let header = header(bytes)?;
    let mut decoder = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder()?;
    let orientation = decoder.orientation().context("its EXIF data is damaged")?;
    let turned = orientation != Orientation::NoTransforms;
    if header.is_png && !turned {
        ensure!(bytes.windows(8).rev().any(|chunk| chunk == b"IEND\xae\x42\x60\x82"), "the PNG is cut short");
        return Ok((None, turned));
    }
    let mut decoded = decode(bytes)?;
    decoded.apply_orientation(orientation);
    Ok((Some(encode(&opaque(decoded))?), turned))
}

fn is_solid(picture: &DynamicImage) -> bool {
    let all_opaque = |pixels: &RgbaImage| pixels.as_chunks::<4>().0.iter().all(|pixel| pixel[3] == u8::MAX);
    !picture.color().has_alpha() || picture.as_rgba8().is_some_and(all_opaque)
}

/// Lays transparent parts on white, as a browser shows them. Servers differ in what they do.
pub fn opaque(picture: DynamicImage) -> RgbImage {
    if !picture.color().has_alpha() {
        return picture.into_rgb8();
    }
    // In place, since a second copy of a 4K screen would take 25 MB.
    let (width, height) = (picture.width(), picture.height());
    let mut bytes = picture.into_rgba8().into_raw();
    let count = bytes.len() / 4;
    for pixel in 0..count {
        let alpha = u32::from(bytes[4 * pixel + 3]);
        bytes.copy_within(4 * pixel..4 * pixel + 3, 3 * pixel);
        if alpha < 255 {
            for channel in &mut bytes[3 * pixel..3 * pixel + 3] {
                *channel = ((u32::from(*channel) * alpha + 255 * (255 - alpha) + 127) / 255) as u8;
            }
        }
    }
    bytes.truncate(3 * count);
    RgbImage::from_raw(width, height, bytes).unwrap_or_default()
}

/// The picture's pixels as a browser shows them.
pub fn pixels(bytes: &[u8]) -> Result<RgbImage> {
    decode(bytes).map(opaque)
}

/// Where two pictures of one size differ by more than `tolerance` in a channel, as x and y.
pub fn changes<'a>(
    before: &'a RgbImage,
    after: &'a RgbImage,
    tolerance: u8,
) -> impl Iterator<Item = (usize, usize)> + 'a {
    let stride = 3 * before.width() as usize;
    let rows = before.chunks_exact(stride).zip(after.chunks_exact(stride)).enumerate();
    rows.filter(|(_, (before, after))| before != after).flat_map(move |(y, (before, after))| {
        let pixels = before.chunks_exact(3).zip(after.chunks_exact(3)).enumerate();
        pixels
            .filter(move |(_, (old, new))| {
                old.iter().zip(*new).any(|(old, new)| old.abs_diff(*new) > tolerance)
            })
            .map(move |(x, _)| (x, y))
    })
}

/// How many pixels differ and where, if any do.
pub fn describe_changes(before: &RgbImage, after: &RgbImage) -> Option<String> {
    if before.dimensions() != after.dimensions() {
        return Some("its size differs".into());
    }
    let (mut number, mut from, mut to) = (0, (usize::MAX, usize::MAX), (0, 0));
    for (x, y) in changes(before, after, 0) {
        number += 1;
        from = (from.0.min(x), from.1.min(y));
        to = (to.0.max(x), to.1.max(y));
    }
    (number > 0).then(|| format!("{} changed between {from:?} and {to:?}", count(number, "pixel")))
}

pub type Packing = (CompressionType, FilterType);
pub const FASTEST: Packing = (CompressionType::Fast, FilterType::Up);
/// Nearly as small as zlib's default, in a fraction of its time.
const FOR_SENDING: Packing = (CompressionType::Level(1), FilterType::Paeth);
/// For screens that ship inside the binary.
pub const SMALLEST: Packing = (CompressionType::Best, FilterType::NoFilter);

pub fn encode(picture: &RgbImage) -> Result<Vec<u8>> {
    encode_with(picture, (CompressionType::Fast, FilterType::Adaptive))
}

pub fn encode_with(picture: &RgbImage, (compression, filter): Packing) -> Result<Vec<u8>> {
    let mut png = Vec::new();
    picture.write_with_encoder(PngEncoder::new_with_quality(&mut png, compression, filter))?;
    Ok(png)
}

/// A screen, which is decoded when that is first needed.
pub struct Original {
    png: Bytes,
    header: Header,
    /// Its pixels, and whether none of them was transparent.
    decoded: OnceLock<(RgbImage, bool)>,
}

impl Original {
    pub fn new(png: Bytes) -> Result<Self> {
        Ok(Self { header: header(&png)?, png, decoded: OnceLock::new() })
    }

    /// The memory that it holds, if it has been decoded.
    pub fn decoded_bytes(&self) -> Option<usize> {
        self.decoded.get().map(|(pixels, _)| pixels.as_raw().capacity() + self.png.len())
    }

    fn decoded(&self) -> Result<&(RgbImage, bool)> {
        if let Some(decoded) = self.decoded.get() {
            return Ok(decoded);
        }
        let picture = decode(&self.png)?;
        let is_solid = is_solid(&picture);
        Ok(self.decoded.get_or_init(|| (opaque(picture), is_solid)))
    }

    /// The PNG that a model is sent: the frozen bytes, unless they are transparent, cropped or resized.
    /// A crop is left, top, right and bottom, of which the last two are exclusive.
    pub fn as_sent(&self, crop: Option<[u32; 4]>, size: Size) -> Result<Bytes> {
        let Header { size: screen, has_alpha, .. } = self.header;
        let whole = [0, 0, screen.width, screen.height];
        let crop @ [left, top, right, bottom] = crop.unwrap_or(whole);
        ensure!(
            left < right && top < bottom && right <= screen.width && bottom <= screen.height,
            "the crop {crop:?} is not inside a screen of {screen}"
        );
        if crop == whole && size == screen && (!has_alpha || self.decoded()?.1) {
            return Ok(self.png.clone());
        }
        check_size(size)?;
        let source = TypedImageRef::<U8x3>::from_buffer(screen.width, screen.height, &self.decoded()?.0)?;
        let part = TypedCroppedImage::from_ref(&source, left, top, right - left, bottom - top)?;
        let mut sent = RgbImage::new(size.width, size.height);
        // Plain Lanczos, but that a thumbnail of under a tenth of the size starts from 64 samples a pixel.
        let lanczos =
            ResizeOptions::new().resize_alg(ResizeAlg::SuperSampling(resize::FilterType::Lanczos3, 8));
        let (mut resizer, row_bytes) = (Resizer::new(), 3 * size.width as usize);
        let source_row = |row: u32| f64::from(row) * f64::from(bottom - top) / f64::from(size.height);
        for (band, first) in sent.chunks_mut(BAND_ROWS * row_bytes).zip((0..).step_by(BAND_ROWS)) {
            let rows = (band.len() / row_bytes) as u32;
            let (from, to) = (source_row(first), source_row(first + rows));
            let options = lanczos.crop(0.0, from, (right - left).into(), to - from);
            resizer.resize_typed(&part, &mut TypedImage::from_buffer(size.width, rows, band)?, &options)?;
        }
        Ok(encode_with(&sent, FOR_SENDING)?.into())
    }
}
