//! Tokens, punctuators and keywords.

use crate::names::{Name, Names};
use crate::source::Loc;

#[derive(Clone, Copy, Debug, Default)]
pub struct Token {
    pub kind: Kind,
    pub space_before: bool,
    /// A macro's name met while that macro was being expanded; it stays as it is for good.
    pub never_expand: bool,
    /// The spelling of everything but a punctuator.
    pub name: Name,
    pub loc: Loc,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    End,
    Identifier,
    /// Made from an identifier once preprocessing is over.
    Keyword(Keyword),
    Number,
    Character,
    String,
    Punct(Punct),
    /// A character that starts no token, or the rest of a line after a quote that is not closed.
    Stray,
}

impl From<Punct> for Kind {
    fn from(punct: Punct) -> Self {
        Self::Punct(punct)
    }
}

impl From<Keyword> for Kind {
    fn from(keyword: Keyword) -> Self {
        Self::Keyword(keyword)
    }
}

impl Token {
    pub fn is(&self, kind: impl Into<Kind>) -> bool {
        self.kind == kind.into()
    }

    pub fn spelling<'a>(&self, names: &Names<'a>) -> &'a [u8] {
        match self.kind {
            Kind::Punct(punct) => punct.spelling().as_bytes(),
            _ => names.bytes(self.name),
        }
    }

    /// The token as a message names it.
    pub fn describe(&self, names: &Names<'_>) -> String {
        match self.kind {
            Kind::End => "the end of the input".to_owned(),
            _ => format!("'{}'", String::from_utf8_lossy(self.spelling(names))),
        }
    }
}

macro_rules! punctuators {
    ($($variant:ident $spelling:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Punct { $($variant,)* }

        impl Punct {
            pub fn spelling(self) -> &'static str {
                match self { $(Self::$variant => $spelling,)* }
            }
        }
    };
}

punctuators! {
    LParen "(" RParen ")" LBracket "[" RBracket "]" LBrace "{" RBrace "}"
    Dot "." Arrow "->" Comma "," Semicolon ";" Colon ":" Question "?" Ellipsis "..." Hash "#" HashHash "##"
    Increment "++" Decrement "--" Tilde "~" Bang "!" AndAnd "&&" OrOr "||"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" Amp "&" Pipe "|" Caret "^" Shl "<<" Shr ">>"
    Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" Equal "==" NotEqual "!="
    Assign "=" PlusAssign "+=" MinusAssign "-=" StarAssign "*=" SlashAssign "/=" PercentAssign "%="
    AmpAssign "&=" PipeAssign "|=" CaretAssign "^=" ShlAssign "<<=" ShrAssign ">>="
}

impl Punct {
    /// How tightly it binds as a binary operator, from 1 for `||`; 0 if it is none.
    pub fn precedence(self) -> u8 {
        match self {
            Self::OrOr => 1,
            Self::AndAnd => 2,
            Self::Pipe => 3,
            Self::Caret => 4,
            Self::Amp => 5,
            Self::Equal | Self::NotEqual => 6,
            Self::Less | Self::Greater | Self::LessEqual | Self::GreaterEqual => 7,
            Self::Shl | Self::Shr => 8,
            Self::Plus | Self::Minus => 9,
            Self::Star | Self::Slash | Self::Percent => 10,
            _ => 0,
        }
    }
}

macro_rules! keywords {
    ($($variant:ident $($spelling:literal)+)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Keyword { $($variant,)* }

        impl Keyword {
            pub fn from_spelling(spelling: &str) -> Option<Self> {
                match spelling {
                    $($($spelling)|+ => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

keywords! {
    Void "void" Bool "bool" "_Bool" Char "char" Short "short" Int "int" Long "long" Int128 "__int128"
    Half "half" "__fp16" "_Float16" Float "float" Double "double"
    Signed "signed" "__signed" "__signed__" Unsigned "unsigned"
    Struct "struct" Union "union" Enum "enum" Typeof "typeof" "__typeof" "__typeof__" Atomic "_Atomic"
    Complex "_Complex" "__complex" "__complex__" BitInt "_BitInt" "_ExtInt" Real "__real" "__real__" Imag "__imag" "__imag__"
    AutoType "__auto_type" LocalLabel "__label__"
    Const "const" "__const" "__const__" Volatile "volatile" "__volatile" "__volatile__"
    Restrict "restrict" "__restrict" "__restrict__"
    Global "global" "__global" Local "local" "__local" Constant "constant" "__constant"
    Private "private" "__private" Generic "__generic"
    ReadOnly "read_only" "__read_only" WriteOnly "write_only" "__write_only" ReadWrite "read_write" "__read_write"
    Typedef "typedef" Extern "extern" Static "static" Auto "auto" Register "register"
    Inline "inline" "__inline" "__inline__" Noreturn "_Noreturn" Kernel "kernel" "__kernel"
    Attribute "__attribute__" "__attribute" Alignas "_Alignas" Extension "__extension__"
    If "if" Else "else" Switch "switch" Case "case" Default "default" While "while" Do "do" For "for"
    Goto "goto" Continue "continue" Break "break" Return "return"
    Sizeof "sizeof" Alignof "_Alignof" "__alignof" "__alignof__" VecStep "vec_step" True "true" False "false"
    StaticAssert "_Static_assert" GenericSelection "_Generic" Asm "__asm" "__asm__"
    ContractOn "__oxcl_contract_on" ContractOff "__oxcl_contract_off"
}
