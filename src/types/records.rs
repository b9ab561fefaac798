//! The C structs that behaviour looks inside. The others stay a [`Value::Record`].

use super::{Info, Proc, Text, Value};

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
