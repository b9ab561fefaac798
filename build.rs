//! Sets the link arguments, and writes the C headers to `$OUT_DIR/include`. `make headers` copies them out.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

#[allow(dead_code, non_camel_case_types)]
#[path = "src/abi/constants/mod.rs"]
mod constants;

#[allow(dead_code)]
#[path = "src/abi/key.rs"]
mod key;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A generated header. To add one, add a row to [`headers`].
struct Header {
    name: &'static str,
    guard: &'static str,
    summary: &'static str,
    /// C text for before and after cbindgen's declarations.
    opening: String,
    closing: &'static str,
    /// Files whose every public type is declared.
    types: &'static [&'static str],
    /// The module of src/capi whose exports are declared.
    exports: Exports,
}

enum Exports {
    None,
    Module(&'static str),
    /// All modules that no other header names.
    Remaining,
}

fn headers() -> Vec<Header> {
    vec![
        Header {
            name: "pmix_common.h",
            guard: "PMIx_COMMON_H",
            summary: "The types, constants and attributes that every role shares.",
            opening: format!("{SYSTEM_HEADERS}\n{}\n{}", c_constants(), c_attributes()),
            closing: "#include \"pmix_macros.h\"\n\n// The macros call these functions.\n#include \"pmix.h\"",
            types: &["src/abi/structs.rs", "src/abi/callbacks.rs"],
            exports: Exports::None,
        },
        Header {
            name: "pmix.h",
            guard: "PMIx_H",
            summary: "The calls of a client, most of which servers and tools may make too, and the data helpers.",
            opening: "#include \"pmix_common.h\"".into(),
            closing: "",
            types: &[],
            exports: Exports::Remaining,
        },
        Header {
            name: "pmix_server.h",
            guard: "PMIx_SERVER_API_H",
            summary: "The calls of a host, and the module through which the server calls it back.",
            opening: "#include \"pmix.h\"".into(),
            closing: SIZED_SERVER_INIT,
            types: &["src/abi/server.rs"],
            exports: Exports::Module("server"),
        },
        Header {
            name: "pmix_provider.h",
            guard: "PMIx_PROVIDER_H",
            summary: "The interface of a fabric provider. It is this library's own, and no part of the PMIx Standard.",
            opening: format!(
                "#include \"pmix_common.h\"\n\n// Later versions of pmix_provider_t only add members at the end.\n#define PMIX_PROVIDER_VERSION {}",
                constants::PMIX_PROVIDER_VERSION
            ),
            closing: PROVIDER_TABLE,
            types: &["src/abi/provider.rs"],
            exports: Exports::Module("provider"),
        },
        Header {
            name: "pmix_tool.h",
            guard: "PMIx_TOOL_API_H",
            summary: "The calls of a tool: a debugger, a launcher or a monitor.",
            opening: "#include \"pmix_server.h\"".into(),
            closing: "",
            types: &[],
            exports: Exports::Module("tool"),
        },
    ]
}

const SYSTEM_HEADERS: &str = r#"// More than the declarations need: existing programs rely on getting these.
#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

#ifndef _GNU_SOURCE
extern char **environ;
#endif

#include "pmix_version.h"
"#;

const SIZED_SERVER_INIT: &str = r#"// The module's length differs between PMIx releases, and PMIx_server_init is not told it, so the library
// reads only the first 28 slots. A call compiled with this header passes the length, and gets all of them.
// The reference is weak so that the program still starts on another PMIx library.
#pragma weak PMIx_server_init_sized
static inline pmix_status_t pmix_server_init_whole_(pmix_server_module_t *host, pmix_info_t *info, size_t ninfo) {
    return PMIx_server_init_sized ? PMIx_server_init_sized(host, sizeof *host, info, ninfo)
                                  : PMIx_server_init(host, info, ninfo);
}
#define PMIx_server_init(...) pmix_server_init_whole_(__VA_ARGS__)"#;

const PROVIDER_TABLE: &str = r#"// What a provider that is a shared object defines.
#ifdef __cplusplus
extern "C"
#else
extern
#endif
__attribute__((visibility("default"))) const pmix_provider_t pmix_provider;"#;

fn main() -> Result<()> {
    // Plain -Bsymbolic would let a program's copy of an exported variable and ours diverge.
    for argument in ["-soname,libpmix.so.2", "-Bsymbolic-functions", "-z,nodelete"] {
        println!("cargo::rustc-cdylib-link-arg=-Wl,{argument}");
    }
    // Loading libgcc_s for its unwinder alone would add a twentieth to the start of every rank.
    println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");
    // Only the default linkers, lld and GNU ld, take this script, and it would slow down the link of a debug build.
    if env::var("PROFILE")? == "release" && !env::var("CARGO_ENCODED_RUSTFLAGS")?.contains("fuse-ld") {
        println!("cargo::rustc-cdylib-link-arg=-T{}/src/startup.ld", env::var("CARGO_MANIFEST_DIR")?);
    }
    for input in ["cbindgen.toml", "src/abi", "src/capi", "src/startup.ld"] {
        println!("cargo::rerun-if-changed={input}");
    }

    let directory = Path::new(&env::var("OUT_DIR")?).join("include");
    fs::create_dir_all(&directory)?;
    let headers = headers();
    for header in &headers {
        let Header { name, guard, summary, opening, closing, .. } = header;
        let declarations = match declarations(header, &headers) {
            Ok(text) => text,
            // rustc is about to report the same fault, with its line.
            Err(error) if matches!(error.downcast_ref(), Some(cbindgen::Error::ParseSyntaxError { .. })) => {
                format!("#error {error}")
            }
            Err(error) => return Err(error),
        };
        let parts = [
            &format!(
                "// Generated: do not edit or merge by hand. Run `make headers` instead.\n//\n// {summary}"
            ),
            &format!("#ifndef {guard}\n#define {guard}"),
            opening,
            "#ifdef __cplusplus\nextern \"C\" {\n#endif",
            &declarations,
            "#ifdef __cplusplus\n}\n#endif",
            closing,
            "#endif",
        ];
        let parts: Vec<_> = parts.into_iter().map(str::trim).filter(|part| !part.is_empty()).collect();
        fs::write(directory.join(name), parts.join("\n\n") + "\n")?;
    }
    Ok(())
}

/// The header's types and prototypes, as cbindgen writes them.
fn declarations(header: &Header, all: &[Header]) -> Result<String> {
    let mut builder = cbindgen::Builder::new().with_config(cbindgen::Config::from_file("cbindgen.toml")?);
    for file in header.types {
        // cbindgen leaves out a type that no prototype of the same run mentions.
        for line in fs::read_to_string(file)?.lines() {
            if let ["pub", "type" | "struct", name, ..] = line.split(' ').collect::<Vec<_>>()[..] {
                builder = builder.include_item(name);
            }
        }
        builder = builder.with_src(file);
    }
    for root in module_roots(header, all)? {
        builder = builder.with_src(root);
    }
    let mut text = Vec::new();
    builder.generate()?.write(&mut text);
    Ok(with_struct_tags(&String::from_utf8(text)?))
}

/// The top files of the header's modules in src/capi. cbindgen follows their `mod` lines.
fn module_roots(header: &Header, all: &[Header]) -> Result<Vec<PathBuf>> {
    let mut roots = Vec::new();
    for entry in fs::read_dir("src/capi")? {
        let path = entry?.path();
        let names_it = |header: &Header| matches!(header.exports, Exports::Module(name) if path.file_stem() == Some(name.as_ref()));
        let wanted = match header.exports {
            Exports::Remaining => !all.iter().any(names_it) && !path.ends_with("mod.rs"),
            _ => names_it(header),
        };
        let root = if path.is_dir() { path.join("mod.rs") } else { path };
        if wanted && root.is_file() && root.extension() == Some("rs".as_ref()) {
            roots.push(root);
        }
    }
    roots.sort();
    Ok(roots)
}

/// Gives each struct the tag that it has in stock: programs declare `struct pmix_proc` ahead, and C++ links by it.
fn with_struct_tags(text: &str) -> String {
    let mut pieces = text.split("typedef struct {");
    let mut tagged = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let name = piece.split_once("\n} ").and_then(|(_, rest)| rest.split(';').next()).unwrap_or_default();
        let tag = match name {
            "pmix_fabric_t" => "pmix_fabric_s",
            "pmix_regattr_t" | "pmix_provider_t" => name,
            "pmix_server_module_t" => "pmix_server_module_4_0_0_t",
            _ => name.trim_end_matches("_t"),
        };
        tagged += &format!("typedef struct {tag} {{{piece}");
    }
    tagged
}

fn c_integer(value: i64) -> String {
    match value {
        ..0 => format!("({value})"),
        0x8000_0000.. => format!("{value:#x}U"),
        _ => value.to_string(),
    }
}

fn c_constants() -> String {
    let mut text = format!(
        "// The longest namespace and the longest key, without the NUL.\n\
         #define PMIX_MAX_NSLEN {}\n#define PMIX_MAX_KEYLEN {}\n\n\
         // Every application of a job.\n#define PMIX_APP_WILDCARD {}\n",
        constants::PMIX_MAX_NSLEN,
        constants::PMIX_MAX_KEYLEN,
        c_integer(constants::PMIX_APP_WILDCARD.into()),
    );
    for family @ constants::Family { doc, typedef, integer, .. } in constants::FAMILIES {
        let lines = |line: fn(&str, &str) -> String| -> String {
            family.members().map(|(name, value)| line(&name.to_string_lossy(), &c_integer(value))).collect()
        };
        let defines = || lines(|name, value| format!("#define {name} {value}\n"));
        text += &format!("\n//{doc}\n");
        text += &match *integer {
            "c_uint" => {
                let enumerators = lines(|name, value| format!("    {name} = {value},\n"));
                format!("typedef enum {{\n{enumerators}}} {typedef};\n")
            }
            "c_int" => format!("typedef int {typedef};\n{}", defines()),
            unsigned => format!("typedef uint{}_t {typedef};\n{}", &unsigned[1..], defines()),
        };
    }
    text
}

fn c_attributes() -> String {
    let defines = key::table().map(|(name, key)| format!("#define {} {key:?}\n", name.to_string_lossy()));
    format!(
        "// Attributes. The PMIx Standard gives the type and meaning of each.\n{}",
        defines.collect::<String>()
    )
}
