# For find_package(@NAME@): the target @NAME@::@NAME@, and @NAME@_INCLUDE_DIR.

# /lib may be a link into /usr.
get_filename_component(@NAME@_PREFIX "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(@NAME@_PREFIX "${@NAME@_PREFIX}/../../.." ABSOLUTE)
set(@NAME@_INCLUDE_DIR "${@NAME@_PREFIX}/include")

if(NOT TARGET @NAME@::@NAME@)
    add_library(@NAME@::@NAME@ SHARED IMPORTED)
    set_target_properties(@NAME@::@NAME@ PROPERTIES
        IMPORTED_LOCATION "${@NAME@_PREFIX}/lib/lib@NAME@.so.1"
        IMPORTED_SONAME lib@NAME@.so.1
        INTERFACE_INCLUDE_DIRECTORIES "${@NAME@_INCLUDE_DIR}")
endif()
