//! The standard library's files, generics, traits and closures.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::{self, BufWriter, Write};

struct Logged(File);

impl Write for Logged {
    #[inline(never)]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        black_box(self.0.write(bytes)) // site: write=13 <files::Logged as std::io::Write>::write
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

trait Stamp {
    fn stamp(&mut self);
}

impl Stamp for File {
    #[inline(never)]
    fn stamp(&mut self) {
        self.write_all(&[0; 17]).unwrap(); // site: write=17 <std::fs::File as files::Stamp>::stamp
    }
}

fn main() -> io::Result<()> {
    let mut file = File::create("payload.dat")?;
    for turn in 0..100 {
        file.write_all(b"abc")?; // site: write=300 files::main
        file.write_all(b"abcdefg")?; // site: write=700 files::main
        write!(file, "{turn:02}")?; // site: write=200 files::main
    }
    Logged(file.try_clone()?).write_all(&[0; 13])?;
    file.stamp();
    let mut buffered = BufWriter::new(file.try_clone()?);
    buffered.write_all(&[0; 19])?;
    buffered.flush()?; // site: write=19 files::main
    buffered.write_all(&[0; 23])?;
    drop(buffered); // site: write=23 files::main
    let thread = std::thread::spawn(move || {
        file.write_all(&[0; 29]).unwrap(); // site: write=29
    });
    thread.join().unwrap();
    fs::read("payload.dat").map(drop) // site: read=1301 files::main
}
