//! The public suffix list, read with and without its private section.
//!
//! The ICANN section holds the registries' suffixes, such as `co.uk`. The private one holds those of
//! hosting companies, such as `github.io`. A top-level domain that is not listed is a suffix in both.

use public_suffix::{DEFAULT_PROVIDER, ListProvider, Table};

/// The number of labels in the suffix of `name`, by the whole list.
pub(crate) fn labels(name: &str) -> usize {
    DEFAULT_PROVIDER.public_suffix(name).split('.').count()
}

/// The number of labels in the suffix of `name`, by the ICANN section alone.
pub(crate) fn icann_labels(name: &str) -> usize {
    walk_icann_rules(&DEFAULT_PROVIDER, name)
}

/// The crate's own lookup ignores a rule's section, so this reads its table, as [`Table`] lays it out.
fn walk_icann_rules<T: Table>(_: &ListProvider<T>, name: &str) -> usize {
    let label_of = |mut node: u32| {
        let length = take_bits(&mut node, T::NODES_BITS_TEXT_LENGTH);
        let offset = take_bits(&mut node, T::NODES_BITS_TEXT_OFFSET);
        &T::TEXT[offset..offset + length]
    };
    let mut siblings = &T::NODES[..T::NUM_TLD as usize];
    let mut is_under_wildcard = false;
    let mut suffix_labels = 1;
    for (depth, label) in (1..).zip(name.rsplit('.')) {
        if is_under_wildcard {
            suffix_labels = depth;
        }
        let Ok(found) = siblings.binary_search_by(|&node| label_of(node).cmp(label)) else {
            break;
        };
        let mut node = siblings[found] >> (T::NODES_BITS_TEXT_LENGTH + T::NODES_BITS_TEXT_OFFSET);
        if take_bits(&mut node, T::NODES_BITS_ICANN) == 0 {
            break;
        }
        let mut children = T::CHILDREN[take_bits(&mut node, T::NODES_BITS_CHILDREN)];
        let first = take_bits(&mut children, T::CHILDREN_BITS_LO);
        let end = take_bits(&mut children, T::CHILDREN_BITS_HI);
        let rule = take_bits(&mut children, T::CHILDREN_BITS_NODE_TYPE) as u32;
        if rule == T::NODE_TYPE_EXCEPTION {
            return depth - 1;
        }
        if rule == T::NODE_TYPE_NORMAL {
            suffix_labels = depth;
        }
        is_under_wildcard = take_bits(&mut children, T::CHILDREN_BITS_WILDCARD) != 0;
        siblings = &T::NODES[first..end];
    }
    suffix_labels
}

/// Removes the lowest `count` bits of `word`, and returns them.
fn take_bits(word: &mut u32, count: u32) -> usize {
    let bits = *word & ((1 << count) - 1);
    *word >>= count;
    bits as usize
}
