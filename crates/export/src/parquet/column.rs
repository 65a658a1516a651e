//! One column of a table: its values in the current row group, and their pages.

use super::encoding;
use polars_parquet_format::thrift::protocol::TCompactOutputProtocol;
use polars_parquet_format::{
    ColumnMetaData, CompressionCodec, ConvertedType, DataPageHeader, DictionaryPageHeader,
    Encoding, FieldRepetitionType, LogicalType, PageHeader, PageType, SchemaElement, Statistics,
    Type,
};
use std::borrow::Cow;
use std::collections::HashMap;
use std::io;

type Getter<'a, R, T> = Box<dyn Fn(&R) -> Option<T> + 'a>;
type TextGetter<'a, R> = Box<dyn for<'r> Fn(&'r R) -> Option<Cow<'r, str>> + 'a>;

/// It takes its value from each row of type `R`. Any may be null.
pub struct Column<'a, R> {
    name: &'static str,
    is_present: Vec<bool>,
    values: Values<'a, R>,
}

enum Values<'a, R> {
    Numbers(Getter<'a, R, i64>, Vec<i64>),
    Flags(Getter<'a, R, bool>, Vec<bool>),
    Texts(TextGetter<'a, R>, Dictionary),
}

#[derive(Default)]
struct Dictionary {
    index_of: HashMap<String, u32>,
    /// Each distinct text after its length.
    page: Vec<u8>,
    indices: Vec<u32>,
    /// The text of the last index. Most rows repeat it, which spares them the hash.
    last: String,
}

/// A column of 64-bit signed numbers, which every reader has. Greater ones become the greatest.
pub fn number<'a, R, T: TryInto<i64>>(
    name: &'static str,
    get: impl Fn(&R) -> Option<T> + 'a,
) -> Column<'a, R> {
    let get = move |row: &R| get(row).map(|value| value.try_into().unwrap_or(i64::MAX));
    Column { name, is_present: Vec::new(), values: Values::Numbers(Box::new(get), Vec::new()) }
}

pub fn flag<'a, R>(name: &'static str, get: impl Fn(&R) -> Option<bool> + 'a) -> Column<'a, R> {
    Column { name, is_present: Vec::new(), values: Values::Flags(Box::new(get), Vec::new()) }
}

pub fn text<'a, R>(
    name: &'static str,
    get: impl for<'r> Fn(&'r R) -> Option<Cow<'r, str>> + 'a,
) -> Column<'a, R> {
    Column {
        name,
        is_present: Vec::new(),
        values: Values::Texts(Box::new(get), Dictionary::default()),
    }
}

impl Dictionary {
    fn push(&mut self, text: &str) {
        if let Some(&index) = self.indices.last().filter(|_| self.last == text) {
            return self.indices.push(index);
        }
        text.clone_into(&mut self.last);
        let index = self.index_of.get(text).copied().unwrap_or_else(|| {
            let index = self.index_of.len() as u32;
            self.index_of.insert(text.to_owned(), index);
            self.page.extend((text.len() as u32).to_le_bytes());
            self.page.extend(text.as_bytes());
            index
        });
        self.indices.push(index);
    }
}

impl<R> Column<'_, R> {
    /// Returns how many bytes of distinct text the column now holds.
    pub fn push(&mut self, row: &R) -> usize {
        let (pushed, text_bytes) = match &mut self.values {
            Values::Numbers(get, values) => (get(row).map(|value| values.push(value)), 0),
            Values::Flags(get, values) => (get(row).map(|value| values.push(value)), 0),
            Values::Texts(get, texts) => (get(row).map(|text| texts.push(&text)), texts.page.len()),
        };
        self.is_present.push(pushed.is_some());
        text_bytes
    }

    fn physical_type(&self) -> Type {
        match self.values {
            Values::Numbers(..) => Type::INT64,
            Values::Flags(..) => Type::BOOLEAN,
            Values::Texts(..) => Type::BYTE_ARRAY,
        }
    }

    pub fn schema(&self) -> SchemaElement {
        let is_text = matches!(self.values, Values::Texts(..));
        SchemaElement {
            type_: Some(self.physical_type()),
            repetition_type: Some(FieldRepetitionType::OPTIONAL),
            converted_type: is_text.then_some(ConvertedType::UTF8),
            logical_type: is_text.then(|| LogicalType::STRING(Default::default())),
            ..element(self.name)
        }
    }

    /// Moves its values to `out`, which will be written at `offset` of the file.
    pub fn take_pages(&mut self, offset: i64, out: &mut Vec<u8>) -> io::Result<ColumnMetaData> {
        let is_present = std::mem::take(&mut self.is_present);
        let mut levels = Vec::new();
        encoding::runs(&is_present, 1, &mut levels);
        let mut page = [&(levels.len() as u32).to_le_bytes()[..], &levels].concat();
        let (mut range, mut plain_bytes) = ([None, None], 0);
        let encoding = match &mut self.values {
            Values::Numbers(_, values) if !values.is_empty() => {
                range = [values.iter().min(), values.iter().max()]
                    .map(|value| value.map(|value| value.to_le_bytes().to_vec()));
                encoding::differences(&std::mem::take(values), &mut page);
                Encoding::DELTA_BINARY_PACKED
            }
            Values::Flags(_, values) => {
                encoding::pack(values.drain(..).map(u64::from), 1, 8, &mut page);
                Encoding::PLAIN
            }
            Values::Texts(_, texts) if !texts.indices.is_empty() => {
                let Dictionary { index_of, page: dictionary, indices, .. } = std::mem::take(texts);
                let header =
                    DictionaryPageHeader::new(index_of.len() as i32, Encoding::PLAIN, None);
                plain_bytes += put_page(&dictionary, None, Some(header), out)?;
                let width = encoding::width(index_of.len() as u64);
                page.push(width as u8);
                encoding::runs(&indices, width, &mut page);
                Encoding::RLE_DICTIONARY
            }
            _ => Encoding::PLAIN,
        };
        let (rows, dictionary_bytes) = (is_present.len(), out.len() as i64);
        let header = DataPageHeader::new(rows as i32, encoding, Encoding::RLE, Encoding::RLE, None);
        plain_bytes += put_page(&page, Some(header), None, out)?;
        let nulls = is_present.iter().filter(|&&is_present| !is_present).count() as i64;
        let [least, most] = range;
        let mut encodings = vec![Encoding::RLE, encoding];
        encodings.extend((dictionary_bytes > 0).then_some(Encoding::PLAIN));
        Ok(ColumnMetaData {
            type_: self.physical_type(),
            encodings,
            path_in_schema: vec![self.name.to_owned()],
            codec: CompressionCodec::LZ4_RAW,
            num_values: rows as i64,
            total_uncompressed_size: plain_bytes as i64,
            total_compressed_size: out.len() as i64,
            data_page_offset: offset + dictionary_bytes,
            dictionary_page_offset: (dictionary_bytes > 0).then_some(offset),
            statistics: Some(Statistics::new(None, None, nulls, None, most, least, None, None)),
            key_value_metadata: None,
            index_page_offset: None,
            encoding_stats: None,
            bloom_filter_offset: None,
            bloom_filter_length: None,
            size_statistics: None,
        })
    }
}

/// A part of the schema that has only a name.
pub fn element(name: &str) -> SchemaElement {
    SchemaElement::new(None, None, None, name.to_owned(), None, None, None, None, None, None)
}

/// Appends a page with one of the headers, and returns its size before compression.
fn put_page(
    page: &[u8],
    data: Option<DataPageHeader>,
    dictionary: Option<DictionaryPageHeader>,
    out: &mut Vec<u8>,
) -> io::Result<usize> {
    let (packed, start) = (lz4_flex::block::compress(page), out.len());
    let kind = if data.is_some() { PageType::DATA_PAGE } else { PageType::DICTIONARY_PAGE };
    let sizes = (page.len() as i32, packed.len() as i32);
    let header = PageHeader::new(kind, sizes.0, sizes.1, None, data, None, dictionary, None);
    header
        .write_to_out_protocol(&mut TCompactOutputProtocol::new(&mut *out))
        .map_err(io::Error::other)?;
    let header_bytes = out.len() - start;
    out.extend(packed);
    Ok(header_bytes + page.len())
}
