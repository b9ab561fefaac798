//! Sets the link arguments of the shared object.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Plain -Bsymbolic would let a program's copy of an exported variable and ours diverge.
    for argument in ["-soname,libpmix.so.2", "-Bsymbolic-functions", "-z,nodelete"] {
        println!("cargo::rustc-cdylib-link-arg=-Wl,{argument}");
    }
}
