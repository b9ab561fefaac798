//! The C structs that behaviour looks inside. The others stay a [`Value::Record`].

use super::{Array, DataType, Info, Proc, Text, Value};
use crate::abi::*;

/// `pmix_envar_t`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Envar {
    pub name: Option<Text>,
    pub value: Option<Text>,
    pub separator: u8,
}

/// `pmix_app_t`
#[derive(Clone, Debug, Default, PartialEq)]
pub struct App {
    pub cmd: Option<Text>,
    pub argv: Vec<Text>,
    pub env: Vec<Text>,
    pub cwd: Option<Text>,
    pub max_procs: i32,
    pub info: Vec<Info>,
}

/// `pmix_query_t`
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    pub keys: Vec<Text>,
    pub qualifiers: Vec<Info>,
}

/// `pmix_pdata_t`
#[derive(Clone, Debug, PartialEq)]
pub struct Published {
    pub publisher: Proc,
    pub key: Text,
    pub value: Value,
}

/// A struct with a Rust type of its own, which the table of data types sees as a [`Value::Record`].
pub trait Record: Sized {
    const KIND: DataType;
    fn to_record(&self) -> Value;
    fn from_record(record: Value) -> Option<Self>;
}

fn fields<const N: usize>(kind: DataType, record: Value) -> Option<[Value; N]> {
    match record {
        Value::Record(found, fields) if found == kind => fields.try_into().ok(),
        _ => None,
    }
}

impl Value {
    /// An array of strings.
    pub fn strings(texts: &[Text]) -> Self {
        Self::Array(Array::Values(PMIX_STRING, texts.iter().cloned().map(Self::from).collect()))
    }

    /// An array of strings, none of them NULL.
    pub fn to_strings(&self) -> Option<Vec<Text>> {
        let Self::Array(Array::Values(PMIX_STRING, values)) = self else { return None };
        values.iter().map(|value| value.as_text().cloned()).collect()
    }

    fn into_infos(self) -> Option<Vec<Info>> {
        if let Self::Array(Array::Infos(infos)) = self { Some(infos) } else { None }
    }
}

impl Record for Info {
    const KIND: DataType = PMIX_INFO;

    fn to_record(&self) -> Value {
        let flags = Value::Scalar(PMIX_INFO_DIRECTIVES, self.flags.into());
        Value::Record(Self::KIND, vec![self.key.clone().into(), flags, self.value.clone()])
    }

    fn from_record(record: Value) -> Option<Self> {
        let [key, flags, value] = fields(Self::KIND, record)?;
        Some(Self { key: key.as_text()?.clone(), flags: flags.as_integer()?, value })
    }
}

impl Record for App {
    const KIND: DataType = PMIX_APP;

    fn to_record(&self) -> Value {
        let [cmd, cwd] = [&self.cmd, &self.cwd].map(|text| Value::String(text.clone()));
        let [argv, env] = [&self.argv, &self.env].map(|texts| Value::strings(texts));
        Value::Record(Self::KIND, vec![cmd, argv, env, cwd, self.max_procs.into(), self.info.clone().into()])
    }

    fn from_record(record: Value) -> Option<Self> {
        let [cmd, argv, env, cwd, max_procs, info] = fields(Self::KIND, record)?;
        Some(Self {
            cmd: cmd.as_text().cloned(),
            argv: argv.to_strings()?,
            env: env.to_strings()?,
            cwd: cwd.as_text().cloned(),
            max_procs: max_procs.as_integer()?,
            info: info.into_infos()?,
        })
    }
}

impl Record for Query {
    const KIND: DataType = PMIX_QUERY;

    fn to_record(&self) -> Value {
        Value::Record(Self::KIND, vec![Value::strings(&self.keys), self.qualifiers.clone().into()])
    }

    fn from_record(record: Value) -> Option<Self> {
        let [keys, qualifiers] = fields(Self::KIND, record)?;
        Some(Self { keys: keys.to_strings()?, qualifiers: qualifiers.into_infos()? })
    }
}

impl Record for Published {
    const KIND: DataType = PMIX_PDATA;

    fn to_record(&self) -> Value {
        Value::Record(
            Self::KIND,
            vec![self.publisher.clone().into(), self.key.clone().into(), self.value.clone()],
        )
    }

    fn from_record(record: Value) -> Option<Self> {
        let [Value::Proc(publisher), key, value] = fields(Self::KIND, record)? else { return None };
        Some(Self { publisher, key: key.as_text()?.clone(), value })
    }
}
