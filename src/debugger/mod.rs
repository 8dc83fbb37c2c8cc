//! A replay that gdb drives, through its remote protocol.

mod target;
mod timeline;

use std::convert::Infallible;
use std::io::{self, BufWriter, Read, Write};
use std::marker::PhantomData;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::str::FromStr;
use std::sync::mpsc::{self, Receiver, TryRecvError};

use gdbstub::common::Signal;
use gdbstub::conn::{Connection, ConnectionExt};
use gdbstub::stub::run_blocking::{BlockingEventLoop, Event, WaitForStopReasonError};
use gdbstub::stub::{GdbStub, MultiThreadStopReason as Stopped};
use gdbstub::target::ext::base::reverse_exec::ReplayLogPosition;

use crate::engine::Outcome;
use crate::expr::Value;
use crate::isa::{Reg, Size};
use crate::machine::{self, Ending};
use crate::os::Guest;
use crate::report::describe;
use target::{Debuggee, Motion, WATCH_KINDS, tid};
use timeline::{Halt, Timeline};

#[derive(Clone, Copy)]
pub enum Door {
    /// Our own stdin and stdout.
    Streams,
    /// On the loopback address.
    Port(u16),
}

impl FromStr for Door {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let port = || {
            text.trim_start_matches(':').parse().map_err(|_| "expected - or a port, such as 1234")
        };
        Ok(if text == "-" { Self::Streams } else { Self::Port(port()?) })
    }
}

/// The line to gdb, and a way to tell the user what the protocol has no words for.
struct Line<'a> {
    incoming: Receiver<u8>,
    peeked: Option<u8>,
    outgoing: BufWriter<Box<dyn Write>>,
    tell: &'a dyn Fn(String),
}

impl Connection for Line<'_> {
    type Error = io::Error;

    fn write(&mut self, byte: u8) -> io::Result<()> {
        self.outgoing.write_all(&[byte])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.outgoing.flush()
    }
}

impl ConnectionExt for Line<'_> {
    fn read(&mut self) -> io::Result<u8> {
        self.outgoing.flush()?;
        let byte = self.peeked.take().or_else(|| self.incoming.recv().ok());
        byte.ok_or(io::ErrorKind::UnexpectedEof.into())
    }

    fn peek(&mut self) -> io::Result<Option<u8>> {
        self.outgoing.flush()?;
        self.peeked = match self.peeked.map_or_else(|| self.incoming.try_recv(), Ok) {
            Err(TryRecvError::Disconnected) => return Err(io::ErrorKind::UnexpectedEof.into()),
            next => next.ok(),
        };
        Ok(self.peeked)
    }
}

struct Session<'a>(PhantomData<Line<'a>>);

impl<'a> BlockingEventLoop for Session<'a> {
    type Target = Debuggee;
    type Connection = Line<'a>;
    type StopReason = Stopped<u64>;

    fn wait_for_stop_reason(
        debuggee: &mut Debuggee,
        line: &mut Line<'a>,
    ) -> Result<Event<Stopped<u64>>, WaitForStopReasonError<Infallible, io::Error>> {
        let (timeline, mut is_leaving) = (&mut debuggee.timeline, true);
        loop {
            let halt = match debuggee.motion {
                Motion::Step => Some(timeline.step()),
                Motion::StepBack => Some(timeline.step_back()),
                Motion::Continue => timeline.advance(),
                Motion::ContinueBack => timeline.retreat(std::mem::take(&mut is_leaving)),
            };
            if let Some(halt) = halt {
                return Ok(Event::TargetStopped(reason(&mut timeline.guest, halt, line.tell)));
            }
            if line.peek().map_err(WaitForStopReasonError::Connection)?.is_some() {
                return line
                    .read()
                    .map(Event::IncomingData)
                    .map_err(WaitForStopReasonError::Connection);
            }
        }
    }

    fn on_interrupt(debuggee: &mut Debuggee) -> Result<Option<Stopped<u64>>, Infallible> {
        let tid = tid(debuggee.timeline.guest.running_thread());
        Ok(Some(Stopped::SignalWithThread { tid, signal: Signal::SIGINT }))
    }
}

/// A path's end is no exit for gdb, so that it can still look around and go back.
fn reason(guest: &mut Guest, halt: Halt, tell: &dyn Fn(String)) -> Stopped<u64> {
    let tid = tid(guest.running_thread());
    let edge = |pos| Stopped::ReplayLog { tid: Some(tid), pos };
    let ending = match halt {
        Halt::Done => return Stopped::SignalWithThread { tid, signal: Signal::SIGTRAP },
        Halt::Breakpoint => return Stopped::SwBreak(tid),
        Halt::Watch(watch) => {
            let kind =
                WATCH_KINDS.into_iter().find(|it| it.1 == watch.access).expect("all are listed").0;
            return Stopped::Watch { tid, kind, addr: watch.addresses.start };
        }
        Halt::Start => return edge(ReplayLogPosition::Begin),
        Halt::End(ending) => *ending,
    };
    let outcome = describe(&Outcome::new(&mut guest.machine, &ending));
    let Ending::Fault(fault) = ending else {
        tell(outcome);
        return edge(ReplayLogPosition::End);
    };
    tell(format!("{outcome}: {}", fault.detail));
    let signal = match fault.signal {
        Some(machine::Signal::SEGV) => Signal::SIGSEGV,
        Some(machine::Signal::BUS) => Signal::SIGBUS,
        Some(machine::Signal::ILL) => Signal::SIGILL,
        // As a sanitizer would stop it.
        _ => Signal::SIGABRT,
    };
    Stopped::SignalWithThread { tid, signal }
}

/// It lies on the first stack, after the arguments and the environment.
fn auxiliary_vector(guest: &mut Guest) -> Vec<u8> {
    let Value::Known(sp @ 1..) = guest.machine.hart().get(Reg::SP) else { return Vec::new() };
    let word = |at| guest.machine.peek(at, Size::Double).known().unwrap_or(0);
    let mut words = (sp + 8..).step_by(8).map(word);
    words.by_ref().filter(|&word| word == 0).nth(1);
    let pairs = std::iter::from_fn(|| Some([words.next()?, words.next()?]));
    pairs
        .take_while(|pair| pair[0] != 0)
        .chain([[0; 2]])
        .flatten()
        .flat_map(u64::to_le_bytes)
        .collect()
}

/// Returns when gdb leaves. `file` is the guest's program.
pub fn serve(mut guest: Guest, file: &Path, door: Door, tell: &dyn Fn(String)) -> io::Result<()> {
    let (reader, writer): (Box<dyn Read + Send>, Box<dyn Write>) = match door {
        Door::Streams => (Box::new(io::stdin()), Box::new(io::stdout())),
        Door::Port(port) => {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
            tell(format!("waiting for `target remote {}`", listener.local_addr()?));
            let (stream, _) = listener.accept()?;
            stream.set_nodelay(true)?;
            (Box::new(stream.try_clone()?), Box::new(stream))
        }
    };
    let (sender, incoming) = mpsc::sync_channel(1 << 16);
    std::thread::spawn(move || {
        io::BufReader::new(reader).bytes().map_while(Result::ok).try_for_each(|it| sender.send(it))
    });
    let (auxv, file) = (auxiliary_vector(&mut guest), file.as_os_str().as_bytes().to_vec());
    let mut debuggee =
        Debuggee { timeline: Timeline::new(guest), motion: Motion::Continue, file, auxv };
    let line = Line { incoming, peeked: None, outgoing: BufWriter::new(writer), tell };
    match GdbStub::new(line).run_blocking::<Session>(&mut debuggee) {
        Err(error) if !error.is_connection_error() => Err(io::Error::other(error.to_string())),
        _ => Ok(()),
    }
}
