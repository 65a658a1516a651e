//! The one table of MPI functions.
//!
//! Under each group, a line gives an effect, a mode and the functions that have them. After a
//! function's name comes its number of arguments, and `c` if it also has a form for large counts.
//! `MPI_Pcontrol` is variadic, and gets the six that registers hold. A test compares the
//! table with the headers of real libraries.

use crate::function::Collective::*;
use crate::function::{Effect, Group, Mode, Row};

macro_rules! table {
    ($($group:ident { $($effect:ident $(($detail:ident))? $mode:ident: $functions:tt)* })*) => {
        pub const LINES: &[&[Row]] = &[$($(
            table!(@line Group::$group, Effect::$effect $(($detail))?, Mode::$mode, $functions),
        )*)*];
    };
    (@line $group:expr, $effect:expr, $mode:expr, [$($name:ident $arguments:literal $($c:ident)?),*]) => {
        &[$(Row {
            name: stringify!($name),
            arguments: $arguments,
            has_large_form: !stringify!($($c)?).is_empty(),
            group: $group,
            effect: $effect,
            mode: $mode,
        }),*]
    };
}

table! {
    Life {
        Init Blocking: [Init 2, Init_thread 4]
        Finalize Blocking: [Finalize 0]
        InitSession Blocking: [Session_init 3]
        FinalizeSession Blocking: [Session_finalize 1]
        None Blocking: [Abort 2]
    }
    PointToPoint {
        Send Blocking: [Send 6 c, Bsend 6 c, Rsend 6 c, Ssend 6 c]
        Send Immediate: [Isend 7 c, Ibsend 7 c, Irsend 7 c, Issend 7 c]
        Send Persistent: [Send_init 7 c, Bsend_init 7 c, Rsend_init 7 c, Ssend_init 7 c]
        Receive Blocking: [Recv 7 c]
        Receive Immediate: [Irecv 7 c]
        Receive Persistent: [Recv_init 7 c]
        SendReceive Blocking: [Sendrecv 12 c]
        SendReceive Immediate: [Isendrecv 12 c]
        Replace Blocking: [Sendrecv_replace 9 c]
        Replace Immediate: [Isendrecv_replace 9 c]
        SendPartitions Persistent: [Psend_init 9]
        ReceivePartitions Persistent: [Precv_init 9]
        Probe Blocking: [Probe 4]
        MatchProbe Blocking: [Mprobe 5]
        MatchProbe Immediate: [Improbe 6]
        ReceiveMatched Blocking: [Mrecv 5 c]
        ReceiveMatched Immediate: [Imrecv 5 c]
        Start Immediate: [Start 1]
        StartAll Immediate: [Startall 2]
        FreeRequest Blocking: [Request_free 1]
        MakeRequest Immediate: [
            Buffer_iflush 1, Comm_iflush_buffer 2, Grequest_start 5, Session_iflush_buffer 2
        ]
        None Blocking: [
            Iprobe 5, Cancel 1, Parrived 3, Pready 2, Pready_list 3, Pready_range 3,
            Buffer_detach 2 c, Buffer_flush 0, Comm_detach_buffer 3 c,
            Comm_flush_buffer 1, Session_detach_buffer 3 c,
            Session_flush_buffer 1
        ]
    }
    Completion {
        Complete Blocking: [Wait 2]
        Complete Immediate: [Test 3]
        Peek Immediate: [Request_get_status 3]
        CompleteAll Blocking: [Waitall 3]
        CompleteAll Immediate: [Testall 4, Request_get_status_all 4]
        CompleteAny Blocking: [Waitany 4]
        CompleteAny Immediate: [Testany 5, Request_get_status_any 5]
        CompleteSome Blocking: [Waitsome 5]
        CompleteSome Immediate: [Testsome 5, Request_get_status_some 5]
    }
    Collective {
        Collective(Barrier) Blocking: [Barrier 1]
        Collective(Barrier) Immediate: [Ibarrier 2]
        Collective(Barrier) Persistent: [Barrier_init 3]
        Collective(Broadcast) Blocking: [Bcast 5 c]
        Collective(Broadcast) Immediate: [Ibcast 6 c]
        Collective(Broadcast) Persistent: [Bcast_init 7 c]
        Collective(Gather) Blocking: [Gather 8 c]
        Collective(Gather) Immediate: [Igather 9 c]
        Collective(Gather) Persistent: [Gather_init 10 c]
        Collective(GatherV) Blocking: [Gatherv 9 c]
        Collective(GatherV) Immediate: [Igatherv 10 c]
        Collective(GatherV) Persistent: [Gatherv_init 11 c]
        Collective(Scatter) Blocking: [Scatter 8 c]
        Collective(Scatter) Immediate: [Iscatter 9 c]
        Collective(Scatter) Persistent: [Scatter_init 10 c]
        Collective(ScatterV) Blocking: [Scatterv 9 c]
        Collective(ScatterV) Immediate: [Iscatterv 10 c]
        Collective(ScatterV) Persistent: [Scatterv_init 11 c]
        Collective(AllGather) Blocking: [Allgather 7 c]
        Collective(AllGather) Immediate: [Iallgather 8 c]
        Collective(AllGather) Persistent: [Allgather_init 9 c]
        Collective(AllGatherV) Blocking: [Allgatherv 8 c]
        Collective(AllGatherV) Immediate: [Iallgatherv 9 c]
        Collective(AllGatherV) Persistent: [Allgatherv_init 10 c]
        Collective(AllToAll) Blocking: [Alltoall 7 c]
        Collective(AllToAll) Immediate: [Ialltoall 8 c]
        Collective(AllToAll) Persistent: [Alltoall_init 9 c]
        Collective(AllToAllV) Blocking: [Alltoallv 9 c]
        Collective(AllToAllV) Immediate: [Ialltoallv 10 c]
        Collective(AllToAllV) Persistent: [Alltoallv_init 11 c]
        Collective(AllToAllW) Blocking: [Alltoallw 9 c]
        Collective(AllToAllW) Immediate: [Ialltoallw 10 c]
        Collective(AllToAllW) Persistent: [Alltoallw_init 11 c]
        Collective(Reduce) Blocking: [Reduce 7 c]
        Collective(Reduce) Immediate: [Ireduce 8 c]
        Collective(Reduce) Persistent: [Reduce_init 9 c]
        Collective(AllReduce) Blocking: [Allreduce 6 c, Scan 6 c, Exscan 6 c]
        Collective(AllReduce) Immediate: [Iallreduce 7 c, Iscan 7 c, Iexscan 7 c]
        Collective(AllReduce) Persistent: [Allreduce_init 8 c, Scan_init 8 c, Exscan_init 8 c]
        Collective(ReduceScatter) Blocking: [Reduce_scatter 6 c]
        Collective(ReduceScatter) Immediate: [Ireduce_scatter 7 c]
        Collective(ReduceScatter) Persistent: [Reduce_scatter_init 8 c]
        Collective(ReduceScatterBlock) Blocking: [Reduce_scatter_block 6 c]
        Collective(ReduceScatterBlock) Immediate: [Ireduce_scatter_block 7 c]
        Collective(ReduceScatterBlock) Persistent: [Reduce_scatter_block_init 8 c]
        Collective(NeighborGather) Blocking: [Neighbor_allgather 7 c]
        Collective(NeighborGather) Immediate: [Ineighbor_allgather 8 c]
        Collective(NeighborGather) Persistent: [Neighbor_allgather_init 9 c]
        Collective(NeighborGatherV) Blocking: [Neighbor_allgatherv 8 c]
        Collective(NeighborGatherV) Immediate: [Ineighbor_allgatherv 9 c]
        Collective(NeighborGatherV) Persistent: [Neighbor_allgatherv_init 10 c]
        Collective(NeighborAllToAll) Blocking: [Neighbor_alltoall 7 c]
        Collective(NeighborAllToAll) Immediate: [Ineighbor_alltoall 8 c]
        Collective(NeighborAllToAll) Persistent: [Neighbor_alltoall_init 9 c]
        Collective(NeighborAllToAllV) Blocking: [Neighbor_alltoallv 9 c]
        Collective(NeighborAllToAllV) Immediate: [Ineighbor_alltoallv 10 c]
        Collective(NeighborAllToAllV) Persistent: [Neighbor_alltoallv_init 11 c]
        Collective(NeighborAllToAllW) Blocking: [Neighbor_alltoallw 9 c]
        Collective(NeighborAllToAllW) Immediate: [Ineighbor_alltoallw 10 c]
        Collective(NeighborAllToAllW) Persistent: [Neighbor_alltoallw_init 11 c]
        MakeCommunicator Blocking: [
            Cart_create 6, Cart_sub 3, Comm_accept 5, Comm_connect 5, Comm_create 3,
            Comm_create_from_group 5, Comm_create_group 4, Comm_dup 2, Comm_dup_with_info 3,
            Comm_join 2, Comm_split 4, Comm_split_type 5, Dist_graph_create 9,
            Dist_graph_create_adjacent 10, Graph_create 6, Intercomm_create 6,
            Intercomm_create_from_groups 8, Intercomm_merge 3
        ]
        FreeCommunicator Blocking: [Comm_free 1, Comm_disconnect 1]
        MakeRequest Immediate: [Comm_idup 3, Comm_idup_with_info 4]
        None Blocking: [Comm_spawn 8, Comm_spawn_multiple 9]
    }
    OneSided {
        Put Blocking: [Put 8 c, Accumulate 9 c]
        Put Immediate: [Rput 9 c, Raccumulate 10 c]
        Get Blocking: [Get 8 c]
        Get Immediate: [Rget 9 c]
        GetAccumulate Blocking: [Get_accumulate 12 c]
        GetAccumulate Immediate: [Rget_accumulate 13 c]
        FetchAndOperate Blocking: [Fetch_and_op 7]
        CompareAndSwap Blocking: [Compare_and_swap 7]
        MakeWindow Blocking: [
            Win_allocate 6 c, Win_allocate_shared 6 c, Win_create 6 c, Win_create_dynamic 3
        ]
        FreeWindow Blocking: [Win_free 1]
        None Blocking: [
            Win_attach 3, Win_complete 1, Win_detach 2, Win_fence 2, Win_flush 2, Win_flush_all 1,
            Win_flush_local 2, Win_flush_local_all 1, Win_lock 4, Win_lock_all 2, Win_post 3,
            Win_start 3, Win_sync 1, Win_test 2, Win_unlock 2, Win_unlock_all 1, Win_wait 1
        ]
    }
    File {
        Read Blocking: [
            File_read 5 c, File_read_all 5 c, File_read_ordered 5 c, File_read_shared 5 c
        ]
        Read Immediate: [File_iread 5 c, File_iread_all 5 c, File_iread_shared 5 c]
        ReadAt Blocking: [File_read_at 6 c, File_read_at_all 6 c]
        ReadAt Immediate: [File_iread_at 6 c, File_iread_at_all 6 c]
        EndRead Blocking: [File_read_all_end 3, File_read_at_all_end 3, File_read_ordered_end 3]
        Write Blocking: [
            File_write 5 c, File_write_all 5 c, File_write_ordered 5 c, File_write_shared 5 c
        ]
        Write Immediate: [
            File_iwrite 5 c, File_iwrite_all 5 c, File_iwrite_shared 5 c, File_write_all_begin 4 c,
            File_write_ordered_begin 4 c
        ]
        WriteAt Blocking: [File_write_at 6 c, File_write_at_all 6 c]
        WriteAt Immediate: [File_iwrite_at 6 c, File_iwrite_at_all 6 c, File_write_at_all_begin 5 c]
        None Blocking: [
            File_close 1, File_delete 2, File_get_amode 2, File_get_atomicity 2,
            File_get_byte_offset 3, File_get_group 2, File_get_info 2, File_get_position 2,
            File_get_position_shared 2, File_get_size 2, File_get_type_extent 3 c, File_get_view 5,
            File_open 5, File_preallocate 2, File_read_all_begin 4 c, File_read_at_all_begin 5 c,
            File_read_ordered_begin 4 c, File_seek 3, File_seek_shared 3, File_set_atomicity 2,
            File_set_info 2, File_set_size 2, File_set_view 6, File_sync 1, File_write_all_end 3,
            File_write_at_all_end 3, File_write_ordered_end 3
        ]
    }
    Local {
        Clock Blocking: [Wtime 0, Wtick 0]
        FreeDatatype Blocking: [Type_free 1]
        None Blocking: [
            Abi_get_fortran_booleans 4, Abi_get_fortran_info 1, Abi_get_info 1, Abi_get_version 2,
            Abi_set_fortran_booleans 3, Abi_set_fortran_info 1, Add_error_class 1, Add_error_code 2,
            Add_error_string 2, Address 2, Aint_add 2, Aint_diff 2, Alloc_mem 3, Attr_delete 2,
            Attr_get 4, Attr_put 3, Buffer_attach 2 c, Cart_coords 4, Cart_get 5, Cart_map 5,
            Cart_rank 3, Cart_shift 5, Cartdim_get 2, Close_port 1, Comm_attach_buffer 3 c,
            Comm_c2f 1, Comm_call_errhandler 2, Comm_compare 3, Comm_create_errhandler 2,
            Comm_create_keyval 4, Comm_delete_attr 2, Comm_f2c 1, Comm_free_keyval 1,
            Comm_fromint 1, Comm_get_attr 4, Comm_get_errhandler 2, Comm_get_info 2,
            Comm_get_name 3, Comm_get_parent 1, Comm_group 2, Comm_rank 2, Comm_remote_group 2,
            Comm_remote_size 2, Comm_set_attr 3, Comm_set_errhandler 2, Comm_set_info 2,
            Comm_set_name 2, Comm_size 2, Comm_test_inter 2, Comm_toint 1, Dims_create 3,
            Dist_graph_neighbors 7, Dist_graph_neighbors_count 4, Errhandler_c2f 1,
            Errhandler_create 2, Errhandler_f2c 1, Errhandler_free 1, Errhandler_fromint 1,
            Errhandler_get 2, Errhandler_set 2, Errhandler_toint 1, Error_class 2, Error_string 3,
            File_c2f 1, File_call_errhandler 2, File_create_errhandler 2, File_f2c 1,
            File_fromint 1, File_get_errhandler 2, File_set_errhandler 2, File_toint 1, Finalized 1,
            Free_mem 1, Get_address 2, Get_count 3 c, Get_elements 3 c, Get_elements_x 3,
            Get_hw_resource_info 1, Get_library_version 2, Get_processor_name 2, Get_version 2,
            Graph_get 5, Graph_map 5, Graph_neighbors 4, Graph_neighbors_count 3, Graphdims_get 3,
            Grequest_complete 1, Group_c2f 1, Group_compare 3, Group_difference 3,
            Group_excl 4, Group_f2c 1, Group_free 1, Group_from_session_pset 3, Group_fromint 1,
            Group_incl 4, Group_intersection 3, Group_range_excl 4, Group_range_incl 4,
            Group_rank 2, Group_size 2, Group_toint 1, Group_translate_ranks 5, Group_union 3,
            Info_c2f 1, Info_create 1, Info_create_env 3, Info_delete 2, Info_dup 2, Info_f2c 1,
            Info_free 1, Info_fromint 1, Info_get 5, Info_get_nkeys 2, Info_get_nthkey 3,
            Info_get_string 5, Info_get_valuelen 4, Info_set 3, Info_toint 1, Initialized 1,
            Is_thread_main 1, Keyval_create 4, Keyval_free 1, Lookup_name 3, Message_c2f 1,
            Message_f2c 1, Message_fromint 1, Message_toint 1, Op_c2f 1, Op_commutative 2,
            Op_create 3 c, Op_f2c 1, Op_free 1, Op_fromint 1, Op_toint 1, Open_port 2, Pack 7 c,
            Pack_external 7 c, Pack_external_size 4 c, Pack_size 4 c, Pcontrol 6, Publish_name 3,
            Query_thread 1, Reduce_local 5 c, Register_datarep 5 c, Remove_error_class 1,
            Remove_error_code 1, Remove_error_string 1, Request_c2f 1, Request_f2c 1,
            Request_fromint 1, Request_toint 1, Session_attach_buffer 3 c, Session_c2f 1,
            Session_call_errhandler 2, Session_create_errhandler 2, Session_f2c 1,
            Session_fromint 1, Session_get_errhandler 2, Session_get_info 2, Session_get_nth_pset 5,
            Session_get_num_psets 3, Session_get_pset_info 3, Session_set_errhandler 2,
            Session_toint 1, Status_c2f 2, Status_c2f08 2, Status_f082c 2, Status_f082f 2,
            Status_f2c 2, Status_f2f08 2, Status_get_error 2, Status_get_source 2, Status_get_tag 2,
            Status_set_cancelled 2, Status_set_elements 3 c, Status_set_elements_x 3,
            Status_set_error 2, Status_set_source 2, Status_set_tag 2, T_category_changed 1,
            T_category_get_categories 3, T_category_get_cvars 3, T_category_get_events 3,
            T_category_get_index 2, T_category_get_info 8, T_category_get_num 1,
            T_category_get_num_events 2, T_category_get_pvars 3, T_cvar_get_index 2,
            T_cvar_get_info 10, T_cvar_get_num 1, T_cvar_handle_alloc 4, T_cvar_handle_free 1,
            T_cvar_read 2, T_cvar_write 2, T_enum_get_info 4, T_enum_get_item 5,
            T_event_callback_get_info 3, T_event_callback_set_info 3, T_event_copy 2,
            T_event_get_index 2, T_event_get_info 12, T_event_get_num 1, T_event_get_source 2,
            T_event_get_timestamp 2, T_event_handle_alloc 4, T_event_handle_free 3,
            T_event_handle_get_info 2, T_event_handle_set_info 2, T_event_read 3,
            T_event_register_callback 5, T_event_set_dropped_handler 2, T_finalize 0,
            T_init_thread 2, T_pvar_get_index 3, T_pvar_get_info 13, T_pvar_get_num 1,
            T_pvar_handle_alloc 5, T_pvar_handle_free 2, T_pvar_read 3, T_pvar_readreset 3,
            T_pvar_reset 2, T_pvar_session_create 1, T_pvar_session_free 1, T_pvar_start 2,
            T_pvar_stop 2, T_pvar_write 3, T_source_get_info 9, T_source_get_num 1,
            T_source_get_timestamp 2, Test_cancelled 2, Topo_test 2, Type_c2f 1, Type_commit 1,
            Type_contiguous 3 c, Type_create_darray 10 c, Type_create_f90_complex 3,
            Type_create_f90_integer 2, Type_create_f90_real 3, Type_create_hindexed 5 c,
            Type_create_hindexed_block 5 c, Type_create_hvector 5 c, Type_create_indexed_block 5 c,
            Type_create_keyval 4, Type_create_resized 4 c, Type_create_struct 5 c,
            Type_create_subarray 7 c, Type_delete_attr 2, Type_dup 2, Type_extent 2, Type_f2c 1,
            Type_free_keyval 1, Type_fromint 1, Type_get_attr 4, Type_get_contents 7,
            Type_get_contents_c 9, Type_get_envelope 5, Type_get_envelope_c 6, Type_get_extent 3 c,
            Type_get_extent_x 3, Type_get_name 3, Type_get_true_extent 3 c,
            Type_get_true_extent_x 3, Type_get_value_index 3, Type_hindexed 5, Type_hvector 5,
            Type_indexed 5 c, Type_lb 2, Type_match_size 3, Type_set_attr 3, Type_set_name 2,
            Type_size 2 c, Type_size_x 2, Type_struct 5, Type_toint 1, Type_ub 2, Type_vector 5 c,
            Unpack 7 c, Unpack_external 7 c, Unpublish_name 3, Win_c2f 1, Win_call_errhandler 2,
            Win_create_errhandler 2, Win_create_keyval 4, Win_delete_attr 2, Win_f2c 1,
            Win_free_keyval 1, Win_fromint 1, Win_get_attr 4, Win_get_errhandler 2, Win_get_group 2,
            Win_get_info 2, Win_get_name 3, Win_set_attr 3, Win_set_errhandler 2, Win_set_info 2,
            Win_set_name 2, Win_shared_query 5 c, Win_toint 1
        ]
    }
}
