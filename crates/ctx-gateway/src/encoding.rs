//! Compressed bodies.

use std::borrow::Cow;
use std::io::Read;

use axum::body::Bytes;
use ctx_wire::Unreadable;

/// The most that a body may be, once it is unpacked.
pub(crate) const MAX_BODY_BYTES: usize = 128 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Plain,
    Gzip,
    Zstd,
}

impl Encoding {
    /// The encoding that a `Content-Encoding` header names.
    pub(crate) fn named(header: &str) -> Result<Self, Unreadable> {
        match header.trim().to_ascii_lowercase().as_str() {
            "" | "identity" => Ok(Self::Plain),
            "gzip" => Ok(Self::Gzip),
            "zstd" => Ok(Self::Zstd),
            _ => Err(Unreadable("its encoding is neither gzip nor zstd".into())),
        }
    }

    pub(crate) fn unpack(self, bytes: &[u8]) -> Result<Cow<'_, [u8]>, Unreadable> {
        let damaged = |error: std::io::Error| Unreadable(error.to_string());
        let reader: Box<dyn Read> = match self {
            Self::Plain => return Ok(bytes.into()),
            Self::Gzip => Box::new(flate2::read::MultiGzDecoder::new(bytes)),
            Self::Zstd => Box::new(zstd::Decoder::new(bytes).map_err(damaged)?),
        };
        Ok(ctx_core::take_within(reader, MAX_BODY_BYTES as u64).map_err(damaged)?.into())
    }

    pub(crate) fn pack(self, bytes: Bytes) -> std::io::Result<Bytes> {
        let mut packed = Vec::new();
        match self {
            Self::Plain => return Ok(bytes),
            Self::Gzip => {
                let level = flate2::Compression::fast();
                flate2::read::GzEncoder::new(&bytes[..], level).read_to_end(&mut packed)?;
            }
            Self::Zstd => zstd::stream::copy_encode(&bytes[..], &mut packed, 1)?,
        }
        Ok(packed.into())
    }
}
