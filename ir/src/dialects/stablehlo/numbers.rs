//! The attributes that say which dimension plays which part, such as `#stablehlo.gather<offset_dims = [1], ..>`.

use std::fmt::Write;

use crate::decl::AttrKind;
use crate::print::Commas;
use crate::{Attr, Op, Type, int};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordKind {
    Conv,
    Dot,
    Gather,
    Scatter,
}

impl RecordKind {
    fn name(self) -> &'static str {
        match self {
            RecordKind::Conv => "stablehlo.conv",
            RecordKind::Dot => "stablehlo.dot",
            RecordKind::Gather => "stablehlo.gather",
            RecordKind::Scatter => "stablehlo.scatter",
        }
    }

    pub fn fields(self) -> &'static [&'static str] {
        match self {
            RecordKind::Conv => &[
                "input_batch_dimension",
                "input_feature_dimension",
                "input_spatial_dimensions",
                "kernel_input_feature_dimension",
                "kernel_output_feature_dimension",
                "kernel_spatial_dimensions",
                "output_batch_dimension",
                "output_feature_dimension",
                "output_spatial_dimensions",
            ],
            RecordKind::Dot => &[
                "lhs_batching_dimensions",
                "rhs_batching_dimensions",
                "lhs_contracting_dimensions",
                "rhs_contracting_dimensions",
            ],
            RecordKind::Gather => &[
                "offset_dims",
                "collapsed_slice_dims",
                "operand_batching_dims",
                "start_indices_batching_dims",
                "start_index_map",
                "index_vector_dim",
            ],
            RecordKind::Scatter => &[
                "update_window_dims",
                "inserted_window_dims",
                "input_batching_dims",
                "scatter_indices_batching_dims",
                "scatter_dims_to_operand_dims",
                "index_vector_dim",
            ],
        }
    }

    /// Whether a field holds one number and not a list.
    pub fn is_single(self, field: usize) -> bool {
        self.fields().get(field).is_some_and(|name| name.ends_with("dim") || name.ends_with("dimension"))
    }

    pub(super) fn holds(self, attr: &Attr) -> bool {
        Record::read(attr).is_some_and(|record| record.kind == self)
    }
}

/// The fields are in the order of [`RecordKind::fields`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub kind: RecordKind,
    pub fields: Vec<Vec<i64>>,
}

/// The letters for the first two dimensions of a convolution's input, kernel and output.
const LETTERS: [[&str; 2]; 3] = [["b", "f"], ["i", "o"], ["b", "f"]];

fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|entry| !entry.is_empty())
}

/// `[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`.
fn read_layouts(body: &str) -> Option<Vec<Vec<i64>>> {
    let mut fields = Vec::new();
    for (list, letters) in body.split('[').skip(1).zip(LETTERS) {
        let labels: Vec<&str> = entries(list.split_once(']')?.0).collect();
        let find = |label: &str| labels.iter().position(|found| *found == label).map(|dim| dim as i64);
        let spatial = (0..labels.len().checked_sub(2)?).map(|number| find(&number.to_string()));
        fields.extend([vec![find(letters[0])?], vec![find(letters[1])?], spatial.collect::<Option<_>>()?]);
    }
    (fields.len() == 9).then_some(fields)
}

/// `name = [1, 2], name = 3`. A list that is left out is empty, and a number is 0.
fn read_fields(kind: RecordKind, mut body: &str) -> Option<Vec<Vec<i64>>> {
    let mut fields: Vec<_> = (0..kind.fields().len()).map(|field| vec![0; kind.is_single(field).into()]).collect();
    while let Some((name, rest)) = body.split_once('=') {
        let name = name.trim_matches(|c: char| c == ',' || c.is_whitespace());
        let field = kind.fields().iter().position(|known| *known == name)?;
        let (value, rest) = match kind.is_single(field) {
            true => rest.split_once(',').unwrap_or((rest, "")),
            false => rest.trim_start().strip_prefix('[')?.split_once(']')?,
        };
        fields[field] = entries(value).map(|entry| entry.parse().ok()).collect::<Option<_>>()?;
        body = if kind.is_single(field) && fields[field].is_empty() { return None } else { rest };
    }
    entries(body).next().is_none().then_some(fields)
}

impl Record {
    pub fn read(attr: &Attr) -> Option<Record> {
        let (name, body) = match attr {
            Attr::Dialect(name, body) => (&**name, &**body),
            Attr::Opaque(text, None) => (text.strip_prefix('#')?.strip_suffix("<>")?, ""),
            _ => return None,
        };
        let kinds = [RecordKind::Conv, RecordKind::Dot, RecordKind::Gather, RecordKind::Scatter];
        let kind = kinds.into_iter().find(|kind| kind.name() == name)?;
        let fields = match (kind, body.strip_prefix("raw")) {
            (RecordKind::Conv, None) => read_layouts(body),
            (_, raw) => read_fields(kind, raw.unwrap_or(body)),
        };
        Some(Record { kind, fields: fields? })
    }

    /// The fields of the op's dimension numbers.
    pub fn of<const N: usize>(op: &Op) -> Option<[Vec<i64>; N]> {
        let (_, attr) = op.attrs.iter().find(|(name, _)| name.ends_with("dimension_numbers"))?;
        Record::read(attr)?.fields.try_into().ok()
    }

    /// A convolution's input, kernel and output dimensions, each with its two lettered ones before the spatial ones.
    pub fn layouts(op: &Op) -> Option<[Vec<i64>; 3]> {
        let fields = Record::of::<9>(op)?;
        Some(std::array::from_fn(|side| fields[3 * side..3 * side + 3].concat()))
    }

    /// The short form, which only permutations of one length have.
    fn written_layouts(&self) -> Option<String> {
        let mut text = String::new();
        for ((side, letters), after) in self.fields.chunks(3).zip(LETTERS).zip(["x", "->", ""]) {
            let dims = side.concat();
            let label = |dim: usize| {
                let part = dims.iter().position(|&found| found == dim as i64)?;
                Some(letters.get(part).map_or_else(|| (part - 2).to_string(), |&letter| letter.to_owned()))
            };
            let labels: Vec<String> = (0..dims.len()).map(label).collect::<Option<_>>()?;
            if dims.len() != self.fields[2].len() + 2 {
                return None;
            }

            write!(text, "[{}]{after}", labels.join(", ")).ok()?;
        }
        Some(text)
    }

    pub fn to_attr(&self) -> Attr {
        let field = |(position, (name, values)): (usize, (&&str, &Vec<i64>))| match self.kind.is_single(position) {
            true => Some(format!("{name} = {}", Commas(values))),
            false => (!values.is_empty()).then(|| format!("{name} = [{}]", Commas(values))),
        };
        let fields = self.kind.fields().iter().zip(&self.fields).enumerate().filter_map(field);
        let body = fields.collect::<Vec<_>>().join(", ");
        match self.kind {
            RecordKind::Conv => {
                Attr::dialect(self.kind.name(), &self.written_layouts().unwrap_or(format!("raw {body}")))
            }
            _ if body.is_empty() => Attr::Opaque(format!("#{}<>", self.kind.name()).into(), None),
            _ => Attr::dialect(self.kind.name(), &body),
        }
    }
}

/// The dimension numbers of a gather or a scatter, which mirror each other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Indexing {
    /// The dimensions of the result, or of the updates, that run along a slice.
    pub window: Vec<i64>,
    /// The operand's dimensions that a slice lacks.
    pub collapsed: Vec<i64>,
    /// The operand's dimensions that go in step with `index_batching` of the indices.
    pub batching: Vec<i64>,
    pub index_batching: Vec<i64>,
    /// The operand's dimension for each entry of an index vector.
    pub map: Vec<i64>,
    /// The dimension of the indices that holds the vectors.
    pub vector_dim: i64,
}

impl Indexing {
    pub fn of(op: &Op) -> Option<Indexing> {
        let [window, collapsed, batching, index_batching, map, vector_dim] = Record::of(op)?;
        Some(Indexing { window, collapsed, batching, index_batching, map, vector_dim: *vector_dim.first()? })
    }

    pub fn into_attr(self, kind: RecordKind) -> Attr {
        let Indexing { window, collapsed, batching, index_batching, map, vector_dim } = self;
        Record { kind, fields: vec![window, collapsed, batching, index_batching, map, vec![vector_dim]] }.to_attr()
    }

    /// The entries, of one for each dimension of the operand, that belong to a slice's own dimensions.
    pub fn kept<T: Copy>(&self, entries: &[T]) -> Vec<T> {
        super::shape::without(entries, &[&self.collapsed[..], &self.batching].concat())
    }

    /// The shape of the result or the updates: slices of these sizes, one for each index vector.
    pub fn shape(&self, slice: &[i64], indices: &[i64]) -> Option<Vec<i64>> {
        let (slice, batch) = (self.kept(slice), super::shape::without(indices, &[self.vector_dim]));
        let rank = (slice.len() + batch.len()) as i64;
        let (mut slice, mut batch) = (slice.into_iter(), batch.into_iter());
        (0..rank).map(|dim| if self.window.contains(&dim) { slice.next() } else { batch.next() }).collect()
    }
}

pub(super) const PADDING: AttrKind =
    AttrKind::Such("a tensor of i64", |attr| attr.as_dense().is_some_and(|dense| *dense.ty.elem() == Type::I64));

/// The `padding` attribute for a low and a high entry in each dimension.
pub fn padding(entries: &[i64]) -> Attr {
    let bits = entries.iter().map(|&entry| int::wrap(entry.into(), 64)).collect();
    Attr::dense(Type::tensor(&[entries.len() as i64 / 2, 2], Type::I64), bits)
}
