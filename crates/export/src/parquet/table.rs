//! A Parquet file, written one group of rows at a time.

use super::column::{Column, element};
use polars_parquet_format::thrift::protocol::TCompactOutputProtocol;
use polars_parquet_format::{ColumnChunk, ColumnOrder, FileMetaData, RowGroup, SchemaElement};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

const MAGIC: &[u8; 4] = b"PAR1";
const GROUP_ROWS: usize = 1 << 17;
/// A group also ends when it holds this much distinct text.
const GROUP_TEXT_BYTES: usize = 8 << 20;

pub struct Table<'a, R> {
    file: File,
    bytes: i64,
    columns: Vec<Column<'a, R>>,
    /// Those in the columns now.
    rows: usize,
    groups: Vec<RowGroup>,
}

/// Writes a whole table.
pub fn write<'a, R>(
    directory: &Path,
    name: &str,
    rows: impl IntoIterator<Item = R>,
    columns: Vec<Column<'a, R>>,
) -> io::Result<()> {
    let mut table = Table::create(directory, name, columns)?;
    rows.into_iter().try_for_each(|row| table.push(&row))?;
    table.finish()
}

impl<'a, R> Table<'a, R> {
    pub fn create(directory: &Path, name: &str, columns: Vec<Column<'a, R>>) -> io::Result<Self> {
        let mut file = File::create_new(directory.join(format!("{name}.parquet")))?;
        file.write_all(MAGIC)?;
        Ok(Self { file, bytes: MAGIC.len() as i64, columns, rows: 0, groups: Vec::new() })
    }

    pub fn push(&mut self, row: &R) -> io::Result<()> {
        let text_bytes: usize = self.columns.iter_mut().map(|column| column.push(row)).sum();
        self.rows += 1;
        if self.rows >= GROUP_ROWS || text_bytes >= GROUP_TEXT_BYTES {
            self.end_group()
        } else {
            Ok(())
        }
    }

    fn end_group(&mut self) -> io::Result<()> {
        let (start, mut chunks, mut plain_bytes) = (self.bytes, Vec::new(), 0);
        for column in &mut self.columns {
            let mut pages = Vec::new();
            let about = column.take_pages(self.bytes, &mut pages)?;
            self.file.write_all(&pages)?;
            self.bytes += pages.len() as i64;
            plain_bytes += about.total_uncompressed_size;
            chunks.push(ColumnChunk::new(None, 0, about, None, None, None, None, None, None));
        }
        let (rows, bytes) = (std::mem::take(&mut self.rows) as i64, self.bytes - start);
        self.groups.push(RowGroup::new(chunks, plain_bytes, rows, None, start, bytes, None));
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.rows > 0 {
            self.end_group()?;
        }
        let count = self.columns.len();
        let root = SchemaElement { num_children: Some(count as i32), ..element("schema") };
        let footer = FileMetaData {
            version: 1,
            schema: [root].into_iter().chain(self.columns.iter().map(Column::schema)).collect(),
            num_rows: self.groups.iter().map(|group| group.num_rows).sum(),
            row_groups: self.groups,
            created_by: Some(concat!("nonius version ", env!("CARGO_PKG_VERSION")).to_owned()),
            column_orders: Some(vec![ColumnOrder::TYPEORDER(Default::default()); count]),
            key_value_metadata: None,
            encryption_algorithm: None,
            footer_signing_key_metadata: None,
        };
        let mut bytes = Vec::new();
        footer
            .write_to_out_protocol(&mut TCompactOutputProtocol::new(&mut bytes))
            .map_err(io::Error::other)?;
        bytes.extend((bytes.len() as u32).to_le_bytes());
        bytes.extend(MAGIC);
        self.file.write_all(&bytes)?;
        // Network file systems report a full disk only now.
        self.file.sync_data()
    }
}
