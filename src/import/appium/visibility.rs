//! Which nodes of a hierarchy can be seen whole. It also lists those under a dialog or off the screen.

use super::hierarchy::{Hierarchy, Node};
use crate::capture::recorded::Bounds;

/// A control must be free at its centre and at four other points, as in capture.
const POINTS: [(f64, f64); 5] = [(0.5, 0.5), (0.2, 0.2), (0.8, 0.2), (0.2, 0.8), (0.8, 0.8)];

pub struct Visibility<'a> {
    nodes: &'a [Node],
    screen: Bounds,
    /// Android gives only the part of a view that its scrolling parent shows.
    clips: bool,
    /// The nodes that hide what is under them.
    covers: Vec<usize>,
    /// The node outside which nothing takes a tap.
    dialog: Option<usize>,
}

impl<'a> Visibility<'a> {
    pub fn new(hierarchy: &'a Hierarchy, screen: Bounds) -> Self {
        let nodes = &hierarchy.nodes;
        let mut visibility =
            Self { nodes, screen, clips: !hierarchy.is_ios, covers: Vec::new(), dialog: None };
        let shown: Vec<usize> = (0..nodes.len()).filter(|&index| visibility.is_on_screen(index)).collect();
        let has_content = |node: &Node| node.is_shown && (node.takes_taps || !node.text.is_empty());
        // A layout that fills the screen is mostly transparent. A smaller one is a panel.
        let is_panel = |index: usize| {
            nodes[index].bounds.area() < 0.8 * screen.area()
                && nodes[index..nodes[index].end].iter().any(has_content)
        };
        let is_cover = |&index: &usize| has_content(&nodes[index]) || nodes[index].is_bar || is_panel(index);
        visibility.covers = shown.iter().copied().filter(is_cover).collect();

        let floats = |index: usize| {
            let bounds = nodes[index].bounds;
            is_panel(index)
                && bounds.holds(screen.point(0.5, 0.5))
                && bounds.left > 0.0
                && bounds.right < screen.right
        };
        let lies_on_others = |index: usize| {
            let is_under = |&other: &usize| {
                nodes[other].end <= index
                    && has_content(&nodes[other])
                    && nodes[index].bounds.holds(nodes[other].bounds.point(0.5, 0.5))
            };
            nodes[index].parent.is_none() || shown.iter().any(is_under)
        };
        let is_dialog = |&index: &usize| nodes[index].is_dialog || (floats(index) && lies_on_others(index));
        let outermost =
            |found: usize, next: usize| if visibility.is_within(next, found) { found } else { next };
        visibility.dialog = shown.iter().copied().filter(is_dialog).reduce(outermost);
        visibility
    }

    pub fn is_on_screen(&self, index: usize) -> bool {
        self.nodes[index].is_shown && self.nodes[index].bounds.intersection(self.screen).area() > 0.0
    }

    pub fn is_clear(&self, index: usize) -> bool {
        self.is_on_screen(index)
            && self.screen.holds(self.nodes[index].bounds)
            && self.dialog.is_none_or(|dialog| self.is_within(index, dialog))
            && !self.is_cut_off(index)
            && !self.is_covered(index)
    }

    pub fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.nodes[index].parent, |&above| self.nodes[above].parent)
    }

    fn is_within(&self, index: usize, other: usize) -> bool {
        (other..self.nodes[other].end).contains(&index)
    }

    fn is_cut_off(&self, index: usize) -> bool {
        let node = &self.nodes[index];
        self.ancestors(index).filter(|&above| self.nodes[above].scrolls).any(|scroller| {
            let (own, port) = (node.bounds, self.nodes[scroller].bounds);
            let ends_at_one_edge = (own.top <= port.top) != (own.bottom >= port.bottom)
                || (own.right >= port.right && own.left > port.left && !node.text.is_empty());
            // A row may well begin at its list's edge; its label says whether it can be read.
            !port.holds(own) || (self.clips && ends_at_one_edge && node.end == index + 1)
        })
    }

    fn is_covered(&self, index: usize) -> bool {
        let bounds = self.nodes[index].bounds;
        let is_in_bar = self.ancestors(index).any(|above| self.nodes[above].is_bar);
        let is_over = |&cover: &usize| match self.dialog {
            // Windows are not listed in the order in which they are drawn.
            Some(dialog) if !self.is_within(cover, dialog) => false,
            _ if self.is_within(cover, index) || self.is_within(index, cover) || is_in_bar => false,
            _ => cover > index || self.nodes[cover].is_bar,
        };
        let mut over =
            self.covers.iter().copied().filter(is_over).map(|cover| self.nodes[cover].bounds.grown(-2.0));
        over.any(|cover| POINTS.iter().any(|&(across, down)| cover.holds(bounds.point(across, down))))
    }
}
