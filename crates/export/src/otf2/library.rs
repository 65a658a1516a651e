//! The system's OTF2 library, loaded at run time: the few functions that writing needs.

use crate::Error;
use libloading::Library;
use std::ffi::{OsStr, c_char, c_int, c_void};

/// Debian renames the library. The last two serve any version that has the functions.
const NAMES: [&str; 4] =
    ["libopen-trace-format2.so.10", "libotf2.so.10", "libotf2.so", "libopen-trace-format2.so"];

/// An archive, a writer or a list of attributes.
pub type Handle = *mut c_void;
/// 0 for success, and below that for a warning.
pub type Code = c_int;
type Text = *const c_char;

/// The arguments are the user's data, a file, line and function, the code, and a message to format.
pub type ErrorCallback = unsafe extern "C" fn(Handle, Text, u64, Text, Code, Text, Handle) -> Code;

/// Each starts with the user's data, the type of file and the location.
#[repr(C)]
pub struct FlushCallbacks {
    pub before: extern "C" fn(Handle, u8, u64, Handle, bool) -> u8,
    pub after: Option<extern "C" fn(Handle, u8, u64) -> u64>,
}

/// Likewise, and then a word that the library keeps for each buffer.
#[repr(C)]
pub struct MemoryCallbacks {
    pub allocate: unsafe extern "C" fn(Handle, u8, u64, *mut Handle, u64) -> Handle,
    pub free_all: unsafe extern "C" fn(Handle, u8, u64, *mut Handle, bool),
}

macro_rules! functions {
    ($($field:ident $symbol:literal ($($argument:ty),*) -> $result:ty;)*) => {
        pub struct Functions {
            $(pub $field: unsafe extern "C" fn($($argument),*) -> $result,)*
        }

        impl Functions {
            fn from_file(name: &OsStr) -> Result<Self, libloading::Error> {
                // SAFETY: the file is OTF2 or the user's stand-in for it. It has these functions only
                // from version 3.0 on, in which they have these types. It stays loaded for good.
                unsafe {
                    let library = Box::leak(Box::new(Library::new(name)?));
                    Ok(Self { $($field: *library.get(concat!("OTF2_", $symbol))?,)* })
                }
            }
        }
    };
}

functions! {
    on_error "Error_RegisterCallback" (ErrorCallback, Handle) -> Handle;
    describe "Error_GetDescription" (Code) -> Text;

    open "Archive_Open" (Text, Text, u8, u64, u64, u8, u8) -> Handle;
    close "Archive_Close" (Handle) -> Code;
    on_flush "Archive_SetFlushCallbacks" (Handle, &'static FlushCallbacks, Handle) -> Code;
    on_memory "Archive_SetMemoryCallbacks" (Handle, &'static MemoryCallbacks, Handle) -> Code;
    work_alone "Archive_SetSerialCollectiveCallbacks" (Handle) -> Code;
    set_creator "Archive_SetCreator" (Handle, Text) -> Code;
    set_description "Archive_SetDescription" (Handle, Text) -> Code;
    open_event_files "Archive_OpenEvtFiles" (Handle) -> Code;
    close_event_files "Archive_CloseEvtFiles" (Handle) -> Code;
    open_local_files "Archive_OpenDefFiles" (Handle) -> Code;
    close_local_files "Archive_CloseDefFiles" (Handle) -> Code;
    event_writer "Archive_GetEvtWriter" (Handle, u64) -> Handle;
    close_event_writer "Archive_CloseEvtWriter" (Handle, Handle) -> Code;
    local_writer "Archive_GetDefWriter" (Handle, u64) -> Handle;
    close_local_writer "Archive_CloseDefWriter" (Handle, Handle) -> Code;
    global_writer "Archive_GetGlobalDefWriter" (Handle) -> Handle;

    new_attributes "AttributeList_New" () -> Handle;
    delete_attributes "AttributeList_Delete" (Handle) -> Code;
    add_number "AttributeList_AddUint64" (Handle, u32, u64) -> Code;
    add_string "AttributeList_AddStringRef" (Handle, u32, u32) -> Code;
    add_source "AttributeList_AddSourceCodeLocationRef" (Handle, u32, u32) -> Code;

    count_events "EvtWriter_GetNumberOfEvents" (Handle, *mut u64) -> Code;
    enter "EvtWriter_Enter" (Handle, Handle, u64, u32) -> Code;
    leave "EvtWriter_Leave" (Handle, Handle, u64, u32) -> Code;
    send "EvtWriter_MpiSend" (Handle, Handle, u64, u32, u32, u32, u64) -> Code;
    receive "EvtWriter_MpiRecv" (Handle, Handle, u64, u32, u32, u32, u64) -> Code;
    begin_collective "EvtWriter_MpiCollectiveBegin" (Handle, Handle, u64) -> Code;
    end_collective "EvtWriter_MpiCollectiveEnd" (Handle, Handle, u64, u8, u32, u32, u64, u64) -> Code;
    put "EvtWriter_RmaPut" (Handle, Handle, u64, u32, u32, u64, u64) -> Code;
    get "EvtWriter_RmaGet" (Handle, Handle, u64, u32, u32, u64, u64) -> Code;
    end_access "EvtWriter_RmaOpCompleteBlocking" (Handle, Handle, u64, u32, u64) -> Code;

    clock "GlobalDefWriter_WriteClockProperties" (Handle, u64, u64, u64, u64) -> Code;
    string "GlobalDefWriter_WriteString" (Handle, u32, Text) -> Code;
    paradigm "GlobalDefWriter_WriteParadigm" (Handle, u8, u32, u8) -> Code;
    attribute "GlobalDefWriter_WriteAttribute" (Handle, u32, u32, u32, u8) -> Code;
    node "GlobalDefWriter_WriteSystemTreeNode" (Handle, u32, u32, u32, u32) -> Code;
    domain "GlobalDefWriter_WriteSystemTreeNodeDomain" (Handle, u32, u8) -> Code;
    process "GlobalDefWriter_WriteLocationGroup" (Handle, u32, u32, u8, u32, u32) -> Code;
    location "GlobalDefWriter_WriteLocation" (Handle, u64, u32, u8, u64, u32) -> Code;
    region "GlobalDefWriter_WriteRegion" (Handle, u32, u32, u32, u32, u8, u8, u32, u32, u32, u32) -> Code;
    source "GlobalDefWriter_WriteSourceCodeLocation" (Handle, u32, u32, u32) -> Code;
    group "GlobalDefWriter_WriteGroup" (Handle, u32, u32, u8, u8, u32, u32, *const u64) -> Code;
    communicator "GlobalDefWriter_WriteComm" (Handle, u32, u32, u32, u32, u32) -> Code;
    bridge "GlobalDefWriter_WriteInterComm" (Handle, u32, u32, u32, u32, u32, u32) -> Code;
    window "GlobalDefWriter_WriteRmaWin" (Handle, u32, u32, u32, u32) -> Code;
}

impl Functions {
    pub fn load() -> Result<Self, Error> {
        let chosen = std::env::var_os("NONIUS_LIBOTF2").filter(|path| !path.is_empty());
        let names = chosen.as_deref().map_or(NAMES.map(OsStr::new).to_vec(), |path| vec![path]);
        let mut causes = Vec::new();
        for name in names {
            match Self::from_file(name) {
                Ok(functions) => return Ok(functions),
                Err(error) => causes.push(error),
            }
        }
        // A library that is too old says more than a name that was not found.
        let too_old = causes.iter().find(|it| matches!(it, libloading::Error::DlSym { .. }));
        let error = too_old.unwrap_or(&causes[0]);
        let cause = std::error::Error::source(error).map_or(error.to_string(), ToString::to_string);
        Err(Error::NoLibrary { cause })
    }
}
