//! The code that does I/O on the user's behalf, and is never a call site.

use crate::mangling::{self, Owner};

/// The ways in which one runtime is recognised.
pub struct Runtime {
    /// Its shared libraries' names up to `.so`, without a version such as `-2.28`.
    libraries: &'static [&'static str],
    /// How its unmangled functions' names start.
    prefixes: &'static [&'static str],
    /// Its outermost C++ namespaces.
    namespaces: &'static [&'static str],
    /// Its Rust crates.
    crates: &'static [&'static str],
    /// Parts of the paths of its sources, which get inlined. `^` stands for the start.
    sources: &'static [&'static str],
    /// Its static library has private functions whose names give nothing away.
    pub has_plain_names: bool,
}

const NONE: Runtime = Runtime {
    libraries: &[],
    prefixes: &[],
    namespaces: &[],
    crates: &[],
    sources: &[],
    has_plain_names: false,
};

static RUNTIMES: [Runtime; 8] = [
    // The C library, the loader and the system's headers.
    Runtime {
        libraries: &[
            "libc",
            "libpthread",
            "libdl",
            "librt",
            "libutil",
            "libanl",
            "libresolv",
            "libnss_compat",
            "libnss_dns",
            "libnss_files",
            "ld",
            "ld-linux-x86-64",
            "ld-linux-aarch64",
            "linux-vdso",
        ],
        prefixes: &["__libc_", "__do_global_dtors_aux"],
        sources: &[
            "^/usr/include/",
            "/sysroot/usr/include/",
            "-linux-gnu/include/",
            "/include/bits/",
            "/lib/gcc/",
            "/lib/clang/",
        ],
        ..NONE
    },
    Runtime {
        libraries: &["libgcc_s"],
        prefixes: &["_Unwind_", "__gcc_personality", "__gcov_"],
        has_plain_names: true,
        ..NONE
    },
    Runtime {
        libraries: &["libstdc++", "libc++", "libc++abi"],
        prefixes: &["__cxa_", "__gxx_", "execute_native_thread_routine", "__once_proxy"],
        namespaces: &["std", "__gnu_cxx", "__gnu_internal", "__cxxabiv1", "__pstl"],
        sources: &["/include/c++/"],
        has_plain_names: true,
        ..NONE
    },
    Runtime {
        libraries: &["libgfortran", "libquadmath"],
        prefixes: &["_gfortran_", "_gfortrani_"],
        has_plain_names: true,
        ..NONE
    },
    Runtime {
        libraries: &["libgomp", "libomp", "libiomp5"],
        prefixes: &["GOMP_", "gomp_", "__kmp_", "__kmpc_"],
        has_plain_names: true,
        ..NONE
    },
    Runtime {
        libraries: &["libasan", "libhwasan", "liblsan", "libtsan", "libubsan", "libclang_rt"],
        prefixes: &["__interceptor_", "___interceptor_", "__sanitizer_", "__asan_", "__tsan_"],
        namespaces: &["__sanitizer", "__asan", "__hwasan", "__lsan", "__msan", "__tsan", "__ubsan"],
        has_plain_names: true,
        ..NONE
    },
    Runtime {
        libraries: &["libstd"],
        prefixes: &["__rust_", "rust_begin_unwind", "rust_panic"],
        crates: &["std", "core", "alloc", "hashbrown", "panic_unwind", "panic_abort", "__rustc"],
        sources: &["^/rustc/", "^/rust/deps/", "^/usr/src/rustc-", "/rustlib/src/rust/library/"],
        ..NONE
    },
    Runtime {
        libraries: &["libpapi"],
        prefixes: &["PAPI_"],
        crates: &[
            "nonius_papi",
            "nonius_appio",
            "nonius_counters",
            "nonius_intercept",
            "nonius_kernel",
        ],
        ..NONE
    },
];

/// The function that every program starts in.
pub const ENTRY: &[u8] = b"_start";
/// What [`ENTRY`] calls.
pub const C_START: &[u8] = b"__libc_start_main";
/// How the names start of what the `main` that rustc writes calls.
pub const RUST_START: &[u8] = b"std::rt::lang_start";

/// Whether a demangled function of a runtime is on so many stacks that it tells nothing about one.
pub fn is_commonplace(function: &[u8]) -> bool {
    const PREFIXES: [&[u8]; 11] = [
        ENTRY,
        b"__libc_start_",
        b"clone",
        b"__clone",
        b"start_thread",
        b"thread_start",
        b"_dl_start",
        b"execute_native_thread_routine",
        RUST_START,
        b"std::sys::",
        b"<std::sys::",
    ];
    PREFIXES.iter().any(|prefix| function.starts_with(prefix))
}

/// Whether the module at this path is a runtime as a whole.
pub fn has_library(path: &[u8]) -> bool {
    let name = nonius_profile::file_name(path);
    let Some(end) = find(name, b".so") else { return false };
    // Versions, and the hashes that rustc and Python's wheels add.
    let is_version = |rest: &[u8]| rest.iter().all(|c| c.is_ascii_hexdigit() || b".-".contains(c));
    RUNTIMES.iter().flat_map(|runtime| runtime.libraries).any(|library| {
        match name[..end].strip_prefix(library.as_bytes()) {
            // The C library's own has a version, and many a project has one of this name.
            Some([]) if name == b"libutil.so" => false,
            Some([] | [b'.', ..]) => true,
            Some([b'-', rest @ ..]) => is_version(rest),
            _ => false,
        }
    })
}

/// Whether this source file is a runtime's.
pub fn has_source(path: &[u8]) -> bool {
    RUNTIMES.iter().flat_map(|runtime| runtime.sources).any(|part| match part.strip_prefix('^') {
        Some(start) => path.starts_with(start.as_bytes()),
        None => find(path, part.as_bytes()).is_some(),
    })
}

/// The runtime that a function belongs to, by its name in the symbol table.
pub fn of_symbol(symbol: &[u8]) -> Option<&'static Runtime> {
    let owner = mangling::owner(symbol);
    RUNTIMES.iter().find(|runtime| match &owner {
        Owner::Plain => runtime.prefixes.iter().any(|it| symbol.starts_with(it.as_bytes())),
        Owner::Namespace(name) => runtime.namespaces.contains(name),
        Owner::Crates(names) => {
            !runtime.crates.is_empty() && names.iter().all(|name| has_crate(name))
        }
    })
}

fn has_crate(name: &str) -> bool {
    RUNTIMES.iter().any(|runtime| runtime.crates.contains(&name))
}

fn find(text: &[u8], part: &[u8]) -> Option<usize> {
    text.windows(part.len()).position(|window| window == part)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_have_their_owners_and_readable_names() {
        let runtimes = [
            ("_ZNSo5flushEv", "std::ostream::flush"),
            ("_ZNKSt3__14path4sizeEv.isra.0.cold", "std::__1::path::size"),
            ("_ZSt4sortIN3app1AEEvT_", "std::sort<app::A>"),
            ("_ZN9__gnu_cxx3buf4syncEv", "__gnu_cxx::buf::sync"),
            ("_gfortran_st_write", "_gfortran_st_write"),
            ("_ZN3std2io5Write9write_all17h0123456789abcdefE.llvm.12", "std::io::Write::write_all"),
            ("_ZN32_$LT$T$u20$as$u20$std..io..W$GT$1w17h0123456789abcdefE", "<T as std::io::W>::w"),
            ("_RINvCs1_4core4dropNtCs2_3app1AEB2_", "core::drop::<app::A>"),
            ("_RNvYNtCs2_3app1ANtCs1_3std5Write3all", "<app::A as std::Write>::all"),
        ];
        let users = [
            ("_ZN3app4saveERSo", "app::save"),
            ("_ZL4savei.constprop.0", "save"),
            ("_ZN4stdx4saveEv", "stdx::save"),
            ("_Z4saveISt6vectorEvT_", "save<std::vector>"),
            ("save.part.0", "save"),
            ("main._omp_fn.0", "main"),
            ("main.main", "main.main"),
            ("__storage_MOD_store", "storage::store"),
            ("_ZN31_$LT$a..A$u20$as$u20$std..W$GT$1w17h0123456789abcdefE", "<a::A as std::W>::w"),
            ("_ZN31_$LT$std..F$u20$as$u20$a..T$GT$1w17h0123456789abcdefE", "<std::F as a::T>::w"),
            ("_RNvXCs2_3appNtCs1_3std1FNtCs1_3std1W1w", "<std::F as std::W>::w"),
            ("_RNvYNtCs1_3std1FNtCs2_3app1T1w", "<std::F as app::T>::w"),
            ("_ZN99", "_ZN99"),
        ];
        for (cases, is_runtime) in [(&runtimes[..], true), (&users[..], false)] {
            for (symbol, name) in cases {
                assert_eq!(str::from_utf8(&mangling::readable(symbol.as_bytes())), Ok(*name));
                assert_eq!(of_symbol(symbol.as_bytes()).is_some(), is_runtime, "{symbol}");
            }
        }
        assert!(of_symbol(b"_ZTv0_n24_NSoD1Ev").is_some());
        assert!(of_symbol(b"_ZThn16_N3app1AD1Ev").is_none());
    }

    #[test]
    fn libraries_are_known_under_any_version() {
        let known = "/lib/libc.so.6 libc-2.28.so ld-linux-x86-64.so.2 libgfortran-040039e1.so.5.0.0
            libstd-8c2f.so libclang_rt.asan-x86_64.so libpapi.so.7.2 libutil.so.1";
        known.split_whitespace().for_each(|path| assert!(has_library(path.as_bytes()), "{path}"));
        for path in
            ["libcurl.so.4", "libutil.so", "libc-client.so", "/usr/bin/ld", "/libc.so.6/app", ""]
        {
            assert!(!has_library(path.as_bytes()), "{path}");
        }
    }
}
