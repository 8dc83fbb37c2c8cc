//! The file system of a small kernel: inodes, the names that point to them, open descriptions and
//! descriptors.
//!
//! `resolve` turns a path into a [`Node`], one name at a time. `names`, `open`, `transfer` and
//! `owner` hold Linux's rules, with its errors in its order. Beneath them `store` and `contents`
//! know where a node is kept: in memory, on the host, or nowhere, as in `/proc`. What the program
//! changes stays in memory, on its own path, except in a run, where a granted folder is the host's.

mod contents;
mod descriptors;
mod hidden;
mod initial;
mod names;
mod node;
mod objects;
mod open;
mod owner;
mod pipe;
mod proc;
mod resolve;
mod sparse;
mod store;
mod transfer;
mod tree;

pub use descriptors::{Channel, Description, Descriptors, Device, Lock, flags};
pub use names::Renaming;
pub use node::{Id, Node, Realm};
pub use objects::{Link, Message, Socket, Watch, Watches};
pub use pipe::{CAPACITY as PIPE_CAPACITY, events};
pub use resolve::{Follow, Path};
pub use store::Target;
pub use transfer::{Buffer, MOST_AT_ONCE};
pub use tree::{Body, Tree};
