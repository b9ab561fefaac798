//! Stock's sizes and offsets on 64-bit Linux. A struct that strays from them does not compile.

use std::mem::offset_of;

use super::*;

const _: () = assert!(size_of::<pmix_nspace_t>() == PMIX_MAX_NSLEN + 1);
const _: () = assert!(size_of::<pmix_key_t>() == PMIX_MAX_KEYLEN + 1);

macro_rules! pin {
    ($($record:ident[$size:literal] { $($field:ident @ $offset:literal),* })*) => {$(
        const _: () = {
            assert!(size_of::<$record>() == $size);
            $(assert!(offset_of!($record, $field) == $offset);)*
        };
    )*};
}

pin! {
    pmix_coord_t[24] { view @ 0, coord @ 8, dims @ 16 }
    pmix_cpuset_t[16] { source @ 0, bitmap @ 8 }
    pmix_topology_t[16] { source @ 0, topology @ 8 }
    pmix_geometry_t[40] { fabric @ 0, uuid @ 8, osname @ 16, coordinates @ 24, ncoords @ 32 }
    pmix_device_t[24] { uuid @ 0, osname @ 8, r#type @ 16 }
    pmix_resource_unit_t[16] { r#type @ 0, count @ 8 }
    pmix_device_distance_t[32] { uuid @ 0, osname @ 8, r#type @ 16, mindist @ 24, maxdist @ 26 }
    pmix_node_pid_t[16] { hostname @ 0, nodeid @ 8, pid @ 12 }
    pmix_byte_object_t[16] { bytes @ 0, size @ 8 }
    pmix_endpoint_t[32] { uuid @ 0, osname @ 8, endpt @ 16 }
    pmix_envar_t[24] { envar @ 0, value @ 8, separator @ 16 }
    pmix_data_buffer_t[40] {
        base_ptr @ 0, pack_ptr @ 8, unpack_ptr @ 16, bytes_allocated @ 24, bytes_used @ 32
    }
    pmix_proc_t[260] { nspace @ 0, rank @ 256 }
    pmix_proc_info_t[296] {
        proc @ 0, hostname @ 264, executable_name @ 272, pid @ 280, exit_code @ 284, state @ 288
    }
    pmix_data_array_t[24] { r#type @ 0, size @ 8, array @ 16 }
    pmix_value_t[32] { r#type @ 0, data @ 8 }
    pmix_info_t[552] { key @ 0, flags @ 512, value @ 520 }
    pmix_pdata_t[808] { proc @ 0, key @ 260, value @ 776 }
    pmix_app_t[56] { cmd @ 0, argv @ 8, env @ 16, cwd @ 24, maxprocs @ 32, info @ 40, ninfo @ 48 }
    pmix_query_t[24] { keys @ 0, qualifiers @ 8, nqual @ 16 }
    pmix_regattr_t[536] { name @ 0, string @ 8, r#type @ 520, description @ 528 }
    pmix_fabric_t[40] { name @ 0, index @ 8, info @ 16, ninfo @ 24, module @ 32 }
    pmix_proc_stats_t[352] {
        node @ 0, proc @ 8, pid @ 268, cmd @ 272, state @ 280, time @ 288, percent_cpu @ 304,
        priority @ 308, num_threads @ 312, pss @ 316, vsize @ 320, rss @ 324, peak_vsize @ 328,
        processor @ 332, sample_time @ 336
    }
    pmix_disk_stats_t[96] {
        disk @ 0, num_reads_completed @ 8, num_reads_merged @ 16, num_sectors_read @ 24,
        milliseconds_reading @ 32, num_writes_completed @ 40, num_writes_merged @ 48,
        num_sectors_written @ 56, milliseconds_writing @ 64, num_ios_in_progress @ 72, milliseconds_io @ 80,
        weighted_milliseconds_io @ 88
    }
    pmix_net_stats_t[56] {
        net_interface @ 0, num_bytes_recvd @ 8, num_packets_recvd @ 16, num_recv_errs @ 24,
        num_bytes_sent @ 32, num_packets_sent @ 40, num_send_errs @ 48
    }
    pmix_node_stats_t[104] {
        node @ 0, la @ 8, la5 @ 12, la15 @ 16, total_mem @ 20, free_mem @ 24, buffers @ 28, cached @ 32,
        swap_cached @ 36, swap_total @ 40, swap_free @ 44, mapped @ 48, sample_time @ 56, diskstats @ 72,
        ndiskstats @ 80, netstats @ 88, nnetstats @ 96
    }
    pmix_server_module_t[256] {
        client_connected @ 0, client_connected2 @ 216, tool_connected2 @ 224, log2 @ 232,
        session_control @ 240, resource_block @ 248
    }
}
