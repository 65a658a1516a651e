use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;

static NULL: LazyLock<File> = LazyLock::new(|| File::create("/dev/null").unwrap());

#[no_mangle]
extern "C" fn rust_file() {
    write!(&*NULL, "{}", std::hint::black_box("x")).unwrap();
}
