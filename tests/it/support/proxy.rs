//! One test's loopback proxy in front of the emulator: it records calls and follows a script.

use std::collections::BTreeMap;
use std::io::{self, BufReader};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use super::call::{Call, Reply, When};
use super::fault::{Fault, after_empty_page};
use super::http::{Message, between};
use super::process::wait_until;

type Handler = Arc<dyn Fn(&Call) -> Reply + Send + Sync>;

#[derive(Default)]
struct State {
    calls: Vec<Call>,
    rules: Vec<(When, Handler)>,
    role_of_key: BTreeMap<String, String>,
    closed: bool,
}

pub struct Proxy {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Proxy {
    pub(super) fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { address: listener.local_addr().unwrap(), state: Arc::default() };
        let state = Arc::clone(&proxy.state);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                if state.lock().unwrap().closed {
                    break;
                }
                let state = Arc::clone(&state);
                thread::spawn(move || serve(client, &state));
            }
        });
        proxy
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Lets `handler` answer the calls picked. The earliest rule that picks a call gets it.
    pub fn on(&self, when: When, handler: impl Fn(&Call) -> Reply + Send + Sync + 'static) {
        self.state().rules.push((when, Arc::new(handler)));
    }

    /// Runs `action` just before the emulator gets each call picked.
    pub fn before(&self, when: When, action: impl Fn() + Send + Sync + 'static) {
        self.on(when, move |call| {
            action();
            call.forward()
        });
    }

    pub fn inject(&self, when: When, fault: Fault) {
        self.on(when, move |call| fault.reply(call));
    }

    /// The calls picked from those received so far, in order.
    pub fn calls(&self, mut when: When) -> Vec<Call> {
        let state = self.state();
        let picked = state.calls.iter().filter(|call| when.takes(call));
        picked.cloned().collect()
    }

    /// Waits until such a call has been received, answered or not.
    #[track_caller]
    pub fn wait_for(&self, mut when: When) -> Call {
        let mut seen = 0;
        let found = wait_until(|| {
            let state = self.state();
            let fresh = &state.calls[std::mem::replace(&mut seen, state.calls.len())..];
            fresh.iter().find(|call| when.takes(call)).cloned()
        });
        found.unwrap_or_else(|| panic!("no such call in {:#?}", self.calls(When::anyone("*"))))
    }

    /// Forgets the rules and the calls so far.
    pub fn reset(&self) {
        let mut state = self.state();
        state.rules.clear();
        state.calls.clear();
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.state().closed = true;
        // Wakes the listener, so that it sees this.
        let _ = TcpStream::connect(self.address);
    }
}

/// Serves one connection until either side closes it.
fn serve(client: TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let mut client = BufReader::new(client);
    loop {
        match answer(Message::read_request(&mut client)?, state) {
            Reply::Answer(response) => response.write(client.get_mut())?,
            Reply::HangUp => return Ok(()),
            Reply::Silence => return io::copy(&mut client, &mut io::sink()).map(drop),
        }
    }
}

fn answer(request: Message, state: &Mutex<State>) -> Reply {
    let mut locked = state.lock().unwrap();
    let call = Call::new(request, &locked.role_of_key);
    locked.calls.push(call.clone());
    if let Some(original) = after_empty_page(&call) {
        drop(locked);
        return original.forward();
    }
    let mut rules = locked.rules.iter_mut();
    let handler = rules.find_map(|(when, handler)| when.takes(&call).then(|| Arc::clone(handler)));
    drop(locked);

    let reply = handler.map_or_else(|| call.forward(), |handler| handler(&call));
    if let Reply::Answer(response) = &reply
        && call.action == "AssumeRole"
        && let Some(key) = between(&response.text(), "<AccessKeyId>", "<")
    {
        let role_of_key = &mut state.lock().unwrap().role_of_key;
        role_of_key.insert(key.to_owned(), call.param("RoleArn").to_owned());
    }
    reply
}
