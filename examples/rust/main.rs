//! k-means from Rust, through plain `extern "C"`.
//!
//!     rustc --edition 2021 main.rs $(pkg-config --libs clustr) && ./main

use std::ffi::{c_char, c_void, CStr};
use std::mem::size_of;
use std::ptr::{null, null_mut};

#[repr(C)]
struct Context {
    _opaque: [u8; 0],
}

/// A struct may end early: the fields of `clustr_matrix` that are left out take their defaults.
#[repr(C)]
struct Matrix {
    size: usize,
    data: *const f64,
    rows: i64,
    columns: i64,
}

extern "C" {
    fn clustr_context_create(options: *const c_void, context: *mut *mut Context) -> i32;
    fn clustr_context_destroy(context: *mut Context);
    fn clustr_context_message(context: *const Context) -> *const c_char;
    fn clustr_kmeans(
        context: *mut Context,
        points: *const Matrix,
        k: i64,
        options: *const c_void,
        labels: *mut i64,
        centers: *mut f64,
        report: *mut c_void,
    ) -> i32;
}

/// One label for each row, or the library's message.
fn kmeans<const D: usize>(rows: &[[f64; D]], k: i64) -> Result<Vec<i64>, String> {
    let points = Matrix {
        size: size_of::<Matrix>(),
        data: rows.as_ptr().cast(),
        rows: rows.len() as i64,
        columns: D as i64,
    };
    let mut labels = vec![0; rows.len()];
    let mut context = null_mut();
    // SAFETY: `points` describes `rows`, `labels` has room for every row, and the message is
    // copied before the context goes.
    unsafe {
        if clustr_context_create(null(), &mut context) != 0 {
            return Err("out of memory".into());
        }
        let out = labels.as_mut_ptr();
        let result = match clustr_kmeans(context, &points, k, null(), out, null_mut(), null_mut()) {
            0 => Ok(labels),
            _ => Err(CStr::from_ptr(clustr_context_message(context))
                .to_string_lossy()
                .into_owned()),
        };
        clustr_context_destroy(context);
        result
    }
}

fn main() -> Result<(), String> {
    let rows = [[0.0, 0.0], [0.0, 1.0], [9.0, 9.0], [1.0, 0.0], [9.0, 8.0]];
    println!("labels: {:?}", kmeans(&rows, 2)?);
    Ok(())
}
