//! Terraform's types, and the search for one type that several values can share.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use crate::text::listed;

/// A Terraform type. Variants are in order of preference when types are unified.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Type {
    /// `string`
    String,
    /// `number`
    Number,
    /// `bool`
    Bool,
    /// `list(T)`
    List(Arc<Type>),
    /// `set(T)`
    Set(Arc<Type>),
    /// `map(T)`
    Map(Arc<Type>),
    /// `tuple([...])`
    Tuple(Arc<[Type]>),
    /// `object({...})`
    Object(Arc<BTreeMap<String, Type>>),
    /// `any`: not decided yet.
    Any,
}

impl Type {
    pub(crate) fn object(attributes: impl IntoIterator<Item = (String, Type)>) -> Self {
        Self::Object(Arc::new(attributes.into_iter().collect()))
    }

    pub(crate) fn is_primitive(&self) -> bool {
        matches!(self, Self::String | Self::Number | Self::Bool)
    }

    /// The types directly inside this one.
    fn members(&self) -> Vec<&Type> {
        match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => vec![element],
            Self::Tuple(elements) => elements.iter().collect(),
            Self::Object(attributes) => attributes.values().collect(),
            _ => Vec::new(),
        }
    }

    pub(crate) fn has_any(&self) -> bool {
        *self == Self::Any || self.members().into_iter().any(Self::has_any)
    }

    /// Whether some value of this type converts to `wanted`.
    pub(crate) fn could_become(&self, wanted: &Type) -> bool {
        use Type::*;
        match (self, wanted) {
            (Any, _) | (_, Any) | (String, Number | Bool) | (Number | Bool, String) => true,
            (List(_) | Set(_) | Tuple(_), List(element) | Set(element))
            | (Map(_) | Object(_), Map(element)) => {
                let members = self.members();
                match **element {
                    Any if members.iter().all(|member| **member == Any) => true,
                    // Terraform lets a bare null sit beside collections in a map, but not in a list or set.
                    Any => Self::unify(members)
                        .is_some_and(|common| common != Any || matches!(wanted, Map(_))),
                    _ => members.iter().all(|member| member.could_become(element)),
                }
            }
            (Tuple(from), Tuple(to)) => {
                from.len() == to.len() && from.iter().zip(&**to).all(|(a, b)| a.could_become(b))
            }
            (Object(from), Object(to)) => to
                .iter()
                .all(|(name, b)| from.get(name).is_some_and(|a| a.could_become(b))),
            (Map(element), Object(to)) => {
                to.values().all(|attribute| element.could_become(attribute))
            }
            _ => self == wanted,
        }
    }

    /// The type that Terraform picks for values that must all have the same one.
    pub(crate) fn unify(types: Vec<&Type>) -> Option<Type> {
        let mut types: BTreeSet<&Type> = types.into_iter().collect();
        if types.len() == 1 {
            return types.first().copied().cloned();
        }
        let open = types.remove(&Self::Any);
        let all = |shape: fn(&Type) -> bool| types.iter().copied().all(shape);
        let one_shape =
            std::mem::discriminant(*types.first()?) == std::mem::discriminant(*types.last()?);
        let common_member =
            || Self::unify(types.iter().flat_map(|ty| ty.members()).collect()).map(Arc::new);

        let unified = if open && one_shape && !all(Self::is_primitive) {
            Self::Any
        } else if let Some(aligned) = one_shape.then(|| Self::unify_aligned(&types)).flatten() {
            aligned?
        } else if !open && all(|ty| matches!(ty, Self::Map(_) | Self::Object(_))) {
            Self::Map(common_member()?)
        } else if !open && all(|ty| matches!(ty, Self::List(_) | Self::Tuple(_))) {
            Self::List(common_member()?)
        } else if all(|ty| matches!(ty, Self::Set(_))) {
            Self::Set(common_member()?)
        } else if types.iter().any(|ty| matches!(ty, Self::Object(_)))
            && types.iter().any(|ty| matches!(ty, Self::Tuple(_)))
        {
            return None;
        } else {
            let suits_all = |wanted: &&Type| types.iter().all(|ty| ty.could_become(wanted));
            return types
                .iter()
                .copied()
                .find(suits_all)
                .cloned()
                .or(open.then_some(Self::Any));
        };
        types
            .iter()
            .all(|ty| ty.could_become(&unified))
            .then_some(unified)
    }

    /// Unifies tuples of one length, or objects with the same names, position by position.
    /// The outer `None` means that they do not line up.
    fn unify_aligned(types: &BTreeSet<&Type>) -> Option<Option<Type>> {
        let first = *types.first()?;
        let aligned = types.iter().all(|ty| match (first, ty) {
            (Self::Tuple(a), Self::Tuple(b)) => a.len() == b.len(),
            (Self::Object(a), Self::Object(b)) => a.keys().eq(b.keys()),
            _ => false,
        });
        aligned.then(|| {
            let rows: Vec<_> = types.iter().map(|ty| ty.members()).collect();
            let column = |index: usize| Self::unify(rows.iter().map(|row| row[index]).collect());
            let columns: Vec<Type> = (0..rows[0].len()).map(column).collect::<Option<_>>()?;
            Some(match first {
                Self::Object(attributes) => Self::object(attributes.keys().cloned().zip(columns)),
                _ => Self::Tuple(columns.into()),
            })
        })
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::String => f.write_str("string"),
            Self::Number => f.write_str("number"),
            Self::Bool => f.write_str("bool"),
            Self::Any => f.write_str("any"),
            Self::List(element) => write!(f, "list({element})"),
            Self::Set(element) => write!(f, "set({element})"),
            Self::Map(element) => write!(f, "map({element})"),
            Self::Tuple(elements) => write!(f, "tuple([{}])", listed(elements.iter())),
            Self::Object(attributes) => {
                write!(
                    f,
                    "object({{{}}})",
                    listed(attributes.iter().map(|(name, ty)| format!("{name} = {ty}")))
                )
            }
        }
    }
}
