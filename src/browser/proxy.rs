//! The only way out of the browser: a SOCKS5 proxy that connects to listed hosts alone.
//!
//! The guard judges requests as DevTools shows them. The proxy also stops what DevTools cannot
//! pause: WebSockets, speculative connections, and the browser's own traffic.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use super::Browser;

/// A host and a port.
pub type Address = (String, u16);

#[derive(Default)]
pub struct Rules {
    /// Where a connection to each allowed address really goes.
    pub destinations: HashMap<Address, Address>,
    pub sockets: bool,
    /// The WebSockets that were turned away.
    pub refused_sockets: BTreeSet<Address>,
}

pub struct Proxy {
    rules: Arc<Mutex<Rules>>,
    /// Chromium's flags that put it behind this proxy.
    flags: Vec<String>,
    _listeners: JoinSet<()>,
}

impl Proxy {
    /// Lets nothing through until it is given rules.
    pub async fn start() -> Result<Self> {
        let rules = Arc::<Mutex<Rules>>::default();
        let (mut listeners, mut proxies) = (JoinSet::new(), Vec::new());
        for is_socket in [false, true] {
            let listener = TcpListener::bind("127.0.0.1:0").await.context("cannot listen on loopback")?;
            proxies.push(format!("socks5://{}", listener.local_addr()?));
            listeners.spawn(accept(listener, Arc::clone(&rules), is_socket));
        }
        let flags = vec![
            // Chromium sends WebSockets, and nothing else, to the proxy for other schemes.
            format!("--proxy-server=http={0};https={0};socks={1}", proxies[0], proxies[1]),
            "--proxy-bypass-list=<-loopback>".into(),
            "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1".into(),
            "--webrtc-ip-handling-policy=disable_non_proxied_udp".into(),
            "--force-webrtc-ip-handling-policy=disable_non_proxied_udp".into(),
        ];
        Ok(Self { rules, flags, _listeners: listeners })
    }

    /// A browser behind this proxy, whose every request waits for a guard.
    pub async fn launch(&self, flags: &[&str]) -> Result<Browser> {
        let flags = Vec::from_iter(self.flags.iter().map(String::as_str).chain(flags.iter().copied()));
        let browser = Browser::launch(&flags).await?;
        // On the browser, and not on a tab, this covers frames, workers and new windows too.
        browser.send("Fetch.enable", json!({ "patterns": [{ "urlPattern": "*" }] })).await?;
        Ok(browser)
    }

    pub fn rules(&self) -> MutexGuard<'_, Rules> {
        self.rules.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn address(url: &url::Url) -> Option<Address> {
    Some((url.host_str()?.trim_matches(['[', ']']).into(), url.port_or_known_default()?))
}

async fn accept(listener: TcpListener, rules: Arc<Mutex<Rules>>, is_socket: bool) {
    let mut connections = JoinSet::new();
    while let Ok((client, _)) = listener.accept().await {
        while connections.try_join_next().is_some() {}
        connections.spawn(relay(client, Arc::clone(&rules), is_socket));
    }
}

async fn relay(mut client: TcpStream, rules: Arc<Mutex<Rules>>, is_socket: bool) -> io::Result<()> {
    let wanted = handshake(&mut client).await?;
    let destination = {
        let mut rules = rules.lock().unwrap_or_else(PoisonError::into_inner);
        let destination = rules.destinations.get(&wanted).filter(|_| rules.sockets || !is_socket).cloned();
        if is_socket && destination.is_none() {
            rules.refused_sockets.insert(wanted);
        }
        destination
    };
    let reply = |code: u8| [5, code, 0, 1, 0, 0, 0, 0, 0, 0];
    let Some(destination) = destination else { return client.write_all(&reply(2)).await };
    let Ok(mut server) = TcpStream::connect(destination).await else {
        return client.write_all(&reply(5)).await;
    };
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    client.write_all(&reply(0)).await?;
    copy_bidirectional(&mut client, &mut server).await.map(drop)
}

/// RFC 1928, as far as Chromium uses it: no authentication, and CONNECT to a host by its name.
async fn handshake(client: &mut TcpStream) -> io::Result<Address> {
    let _version = client.read_u8().await?;
    let _methods = counted(client).await?;
    client.write_all(&[5, 0]).await?;
    if client.read_u32().await?.to_be_bytes() != [5, 1, 0, 3] {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let host = String::from_utf8_lossy(&counted(client).await?).to_lowercase();
    Ok((host, client.read_u16().await?))
}

async fn counted(client: &mut TcpStream) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; client.read_u8().await?.into()];
    client.read_exact(&mut bytes).await?;
    Ok(bytes)
}
