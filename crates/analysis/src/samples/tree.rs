//! The samples as a tree of calls, which a flame graph draws.

use super::{Samples, grow};
use nonius_profile::Text;
use std::collections::HashMap;

/// What a node of the tree stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Label<'a> {
    /// A root: all the processes that ran this program.
    Program(&'a Text),
    /// The callers that stacks lack.
    Cut,
    /// An index into the functions.
    Function(usize),
    /// Anywhere in the kernel.
    Kernel,
}

/// One way of coming to a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node<'a> {
    /// What it is.
    pub label: Label<'a>,
    /// The index of an earlier node.
    pub parent: Option<usize>,
    /// The samples that ended here.
    pub own: u64,
    /// With those of the nodes under it.
    pub total: u64,
}

impl<'a> Samples<'a> {
    /// Each node comes after its parent.
    pub fn tree(&self) -> Vec<Node<'a>> {
        let (mut nodes, mut indices) = (Vec::<Node>::new(), HashMap::new());
        for ((program, id), count) in self.by_program() {
            let stack = self.frames.stack(id);
            let functions = stack.frames.iter().map(|frame| Label::Function(frame.function));
            let labels = [Label::Program(program)].into_iter().chain(stack.cut.map(|_| Label::Cut));
            let mut parent = None;
            for label in labels.chain(functions).chain(stack.in_kernel.then_some(Label::Kernel)) {
                let index = *indices.entry((parent, label)).or_insert(nodes.len());
                if index == nodes.len() {
                    nodes.push(Node { label, parent, own: 0, total: 0 });
                }
                grow(&mut nodes[index].total, count);
                parent = Some(index);
            }
            parent.inspect(|&leaf| grow(&mut nodes[leaf].own, count));
        }
        nodes
    }

    /// What reports call a node.
    pub fn name(&self, label: Label<'a>) -> &[u8] {
        match label {
            Label::Program(name) => name.as_bytes(),
            Label::Cut => b"(callers not known)",
            Label::Function(index) => self.function(index).name.as_bytes(),
            Label::Kernel => b"(kernel)",
        }
    }
}
