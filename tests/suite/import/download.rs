//! `--download`, against a scripted hub on loopback.

use std::io::{Cursor, Write};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use image::ImageFormat;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{cases, picture};
use crate::support::{Ran, Sandbox, serve_app};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const ARCHIVE: &str = "MMBench-GUI-OfflineImages.zip";

#[derive(Default)]
struct Hub {
    annotations: String,
    archive: Vec<u8>,
    /// Another origin, as the hub sends large files from one.
    store: Mutex<String>,
    is_corrupt: AtomicBool,
    archive_bytes_sent: AtomicUsize,
}

fn sha256(bytes: &[u8]) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(bytes))
}

async fn answer(State(hub): State<Arc<Hub>>, uri: Uri, headers: HeaderMap) -> Response {
    let header = |name: &str| headers.get(name).map(|value| value.to_str().unwrap());
    let file = uri.path().strip_prefix(&format!("/datasets/OpenGVLab/MMBench-GUI/resolve/{COMMIT}/"));
    match (uri.path(), file, header("authorization")) {
        ("/store", _, None) => {
            let start = header("range").map_or(0, |range| range[6..range.len() - 1].parse().unwrap());
            let mut rest = hub.archive[start..].to_vec();
            rest[0] ^= u8::from(hub.is_corrupt.load(Relaxed));
            hub.archive_bytes_sent.fetch_add(rest.len(), Relaxed);
            (if start > 0 { StatusCode::PARTIAL_CONTENT } else { StatusCode::OK }, rest).into_response()
        }
        (_, _, token) if token != Some("Bearer hf_secret") => StatusCode::UNAUTHORIZED.into_response(),
        ("/api/datasets/OpenGVLab/MMBench-GUI/revision/main", ..) => {
            let siblings = json!([
                {"rfilename": "L1_annotations.json", "size": 2, "blobId": "a1"},
                {"rfilename": "L2_annotations.json", "size": hub.annotations.len(), "blobId": "a2"},
                {"rfilename": ARCHIVE, "size": hub.archive.len(), "blobId": "a3", "lfs": {"sha256": sha256(&hub.archive)}},
            ]);
            json!({"sha": COMMIT, "siblings": siblings}).to_string().into_response()
        }
        (_, Some("L2_annotations.json"), _) => hub.annotations.clone().into_response(),
        (_, Some(ARCHIVE), _) => Redirect::temporary(&hub.store.lock().unwrap()).into_response(),
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}

#[test]
fn a_benchmark_is_fetched_once_checked_and_taken_up_where_it_stopped() {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("offline_images/os_web/a.png", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(&picture(200, 100, ImageFormat::Png)).unwrap();
    let row = |index: i32, level: &str, bbox: [f64; 4]| {
        json!({
            "index": index, "image_path": "a.png", "instruction": "Save", "bbox": bbox, "image_size": [200, 100],
            "data_type": "icon", "platform": "os_web", "app_name": "shop", "grounding_type": level,
        })
    };
    let rows = json!([row(0, "basic", [0.1, 0.1, 0.2, 0.3]), row(1, "advanced", [20.0, 10.0, 40.0, 30.0])]);
    let archive = zip.finish().unwrap().into_inner();
    let hub = Arc::new(Hub { annotations: rows.to_string(), archive, ..Hub::default() });
    let serve = || serve_app(axum::Router::new().fallback(answer).with_state(Arc::clone(&hub)));
    let (sandbox, (_hub, endpoint), (_store, store)) = (Sandbox::new(), serve(), serve());
    *hub.store.lock().unwrap() = format!("{store}/store");
    let import = |arguments: &str, token: &str| -> Ran {
        let line = format!("import {arguments} --download --out out");
        let mut command = sandbox.command(&line.split(' ').collect::<Vec<_>>());
        command.env("HF_ENDPOINT", &endpoint).env("HF_HOME", sandbox.path("hf")).env("HF_TOKEN", token);
        let ran = Ran::from(command.output().unwrap());
        assert!(!ran.stderr.contains(token) && !ran.stdout.contains(token));
        ran
    };
    import("mmbench-gui", "hf_wrong").exits(2).says("401").says("HF_TOKEN");
    import("mmbench-gui --revision v9", "hf_secret").exits(2).says("404").says("--revision");
    import("osworld-g", "hf_secret").exits(2).says("git clone");
    hub.is_corrupt.store(true, Relaxed);
    import("mmbench-gui", "hf_secret").exits(2).says(ARCHIVE).says("hash");
    assert!(!sandbox.path("out").exists());

    hub.is_corrupt.store(false, Relaxed);
    hub.archive_bytes_sent.store(0, Relaxed);
    let cache = "hf/hub/datasets--OpenGVLab--MMBench-GUI";
    sandbox.write(&format!("{cache}/blobs/{}.incomplete", sha256(&hub.archive)), &hub.archive[..100]);
    import("mmbench-gui", "hf_secret").exits(0).says("1/1 MB").says("2 cases on 1 screen");
    import("mmbench-gui", "hf_secret").exits(0);
    assert_eq!(hub.archive_bytes_sent.load(Relaxed), hub.archive.len() - 100);
    assert_eq!(sandbox.read(&format!("{cache}/refs/main")), COMMIT);
    assert_eq!(sandbox.read(&format!("{cache}/snapshots/{COMMIT}/L2_annotations.json")), hub.annotations);

    let (manifest, cases) = (sandbox.json("out/corpus.json"), cases(&sandbox));
    assert_eq!(manifest["revision"], format!("OpenGVLab/MMBench-GUI@{COMMIT}"));
    assert!(manifest["screens"][cases[0]["screen"].as_str().unwrap()]["sha256"].is_string());
    assert_eq!((&cases[1]["id"], &cases[1]["tags"]["grounding_type"]), (&json!("1"), &json!("advanced")));
    assert!(cases.iter().all(|case| case["box"] == json!([100.0, 100.0, 200.0, 300.0])));
}
