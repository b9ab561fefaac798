//! Stand-ins for the tests of this module.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use crate::types::{Environment, Result, Text};

#[derive(Debug, Default, PartialEq)]
pub struct Variables(pub BTreeMap<Text, Text>);

impl Variables {
    pub fn of(pairs: &[(&str, &str)]) -> Self {
        Self(pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect())
    }
}

impl Environment for Variables {
    fn get(&self, name: &[u8]) -> Option<&[u8]> {
        self.0.get(name).map(|value| &**value)
    }

    fn set(&mut self, name: &[u8], value: &[u8]) -> Result<()> {
        self.0.insert(name.into(), value.into());
        Ok(())
    }

    fn remove(&mut self, unwanted: &dyn Fn(&[u8]) -> bool) {
        self.0.retain(|name, _| !unwanted(name));
    }
}

/// A directory of files that lasts as long as this value.
pub struct Tree(pub PathBuf);

impl Tree {
    pub fn new(name: &str, files: &[(&str, &str)]) -> Self {
        let root = std::env::temp_dir().join(format!("ferropmix-{name}-{}", std::process::id()));
        for (path, text) in files {
            let path = root.join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Self(root)
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
