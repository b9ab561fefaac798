use super::Result;

/// The environment that a host is preparing for a rank.
pub trait Environment {
    fn get(&self, name: &[u8]) -> Option<&[u8]>;
    /// Adds the variable, or replaces its value.
    fn set(&mut self, name: &[u8], value: &[u8]) -> Result<()>;
    /// Adds a variable that is known not to be there.
    fn add(&mut self, name: &[u8], value: &[u8]) -> Result<()> {
        self.set(name, value)
    }
    /// Removes every variable whose name `unwanted` accepts.
    fn remove(&mut self, unwanted: &dyn Fn(&[u8]) -> bool);
}
