//! Connections that any thread may wait on, also one inside an async runtime.
//!
//! The sockets are driven by a runtime of their own. A client only talks to it through channels,
//! so waiting for one needs no runtime, where the blocking client would panic inside another.

use std::net::IpAddr;
use std::sync::{Arc, LazyLock, Mutex, PoisonError, mpsc};
use std::time::Duration;

use rustls_platform_verifier::BuilderVerifierExt;
use tokio::runtime::Runtime;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::{Client, Config, NoTls};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::index::store::Cause;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Connections that stay open after a burst of queries.
const KEPT: usize = 4;

static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .thread_name("kelm-postgres")
        .enable_all()
        .build()
});

pub(super) struct Pool {
    config: Config,
    tls: Option<MakeRustlsConnect>,
    idle: Mutex<Vec<Client>>,
}

impl Pool {
    pub fn new(url: &str) -> Result<Self, Cause> {
        // The parser's own messages may quote the password.
        let mut config: Config = url.trim().parse().map_err(|_| {
            "its address cannot be read; write postgres://USER@HOST:PORT/DATABASE, with any special \
             character percent-encoded and an sslmode of disable, prefer or require"
        })?;
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        // A server on this machine often offers a certificate that nobody has signed.
        let is_plain = match config.get_ssl_mode() {
            SslMode::Prefer => {
                config.get_hostaddrs().is_empty() && config.get_hosts().iter().all(is_local)
            }
            mode => mode == SslMode::Disable,
        };
        Ok(Self {
            config,
            tls: (!is_plain).then(verifying_tls).transpose()?,
            idle: Mutex::default(),
        })
    }

    /// The server and the database, without any credential.
    pub fn place(&self) -> String {
        let host = match self.config.get_hosts().first() {
            Some(Host::Tcp(name)) => name,
            _ => "localhost",
        };
        let port = self.config.get_ports().first().unwrap_or(&5432);
        let database = self.config.get_dbname().or(self.config.get_user());
        format!("postgres://{host}:{port}/{}", database.unwrap_or_default())
    }

    /// Runs `work` on a connection of its own, which is kept for later unless it has failed.
    pub fn with<T>(&self, work: impl FnOnce(&mut Client) -> Result<T, Cause>) -> Result<T, Cause> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = std::iter::from_fn(|| idle().pop()).find(|client| !client.is_closed());
        let mut client = kept.map_or_else(|| self.connect(), Ok)?;
        let done = work(&mut client)?;
        let mut idle = idle();
        if idle.len() < KEPT {
            idle.push(client);
        }
        Ok(done)
    }

    fn connect(&self) -> Result<Client, Cause> {
        let runtime = RUNTIME.as_ref().map_err(ToString::to_string)?;
        let (config, tls) = (self.config.clone(), self.tls.clone());
        let (sender, connected) = mpsc::channel();
        runtime.spawn(async move {
            // A connection's own failure reaches the caller through its client.
            let _ = sender.send(match tls {
                Some(tls) => config.connect(tls).await.map(driven),
                None => config.connect(NoTls).await.map(driven),
            });
        });
        // The client's own limit covers the socket, and not a server that then stays silent.
        let limit = self
            .config
            .get_connect_timeout()
            .unwrap_or(&CONNECT_TIMEOUT);
        let limit = *limit * (self.config.get_hosts().len() as u32 + 1);
        Ok(connected
            .recv_timeout(limit)
            .map_err(|_| "the server does not answer")??)
    }
}

fn driven((client, connection): (Client, impl Future<Output: Send> + Send + 'static)) -> Client {
    tokio::spawn(async move { drop(connection.await) });
    client
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    }
}

fn verifying_tls() -> Result<MakeRustlsConnect, rustls::Error> {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let config = rustls::ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_platform_verifier()?;
    Ok(MakeRustlsConnect::new(config.with_no_client_auth()))
}
