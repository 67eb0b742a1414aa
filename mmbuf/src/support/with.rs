//! Passes a value to the function of a `with`, by reference or by value as the function requires.

use std::marker::PhantomData;
use std::ops::Deref;

/// Generated code calls `argument` on the result. Three types have that method, each derefs to the
/// next, and the compiler picks the first whose bound the function meets.
#[inline(always)]
pub fn argument_of<'a, F, T: ?Sized>(_function: &F, value: &'a T) -> ByReference<'a, F, T> {
    ByReference(ByValue(ByCoercion(value), PhantomData))
}

pub struct ByReference<'a, F, T: ?Sized>(ByValue<'a, F, T>);

pub struct ByValue<'a, F, T: ?Sized>(ByCoercion<'a, T>, PhantomData<F>);

/// For a function that takes what the reference coerces to, and for the error of any other.
pub struct ByCoercion<'a, T: ?Sized>(&'a T);

impl<'a, F: FnOnce(&'a T) -> R, T: ?Sized, R> ByReference<'a, F, T> {
    #[inline(always)]
    pub fn argument(&self) -> &'a T {
        self.0.0.0
    }
}

impl<F: FnOnce(T) -> R, T, R> ByValue<'_, F, T> {
    #[inline(always)]
    pub fn argument(&self) -> T
    where
        T: CopiedArgument,
    {
        self.0.0.copied()
    }
}

impl<'a, T: ?Sized> ByCoercion<'a, T> {
    #[inline(always)]
    pub fn argument(&self) -> &'a T {
        self.0
    }
}

impl<'a, F, T: ?Sized> Deref for ByReference<'a, F, T> {
    type Target = ByValue<'a, F, T>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'a, F, T: ?Sized> Deref for ByValue<'a, F, T> {
    type Target = ByCoercion<'a, T>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// `Copy`, with an error in our words.
#[diagnostic::on_unimplemented(
    message = "this function takes its `{Self}` by value, and that is not `Copy`",
    label = "make the function take a reference, or derive `Clone, Copy` for `{Self}`"
)]
pub trait CopiedArgument {
    fn copied(&self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Copy> CopiedArgument for T {
    #[inline(always)]
    fn copied(&self) -> T {
        *self
    }
}
