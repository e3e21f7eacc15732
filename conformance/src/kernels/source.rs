//! Writing a program as OpenCL C.

mod cooperation;

pub use self::cooperation::{LEGACY_RETRIES, LOCKS, POLLS, RETRIES};
use super::program::{Program, Storage};
use super::tree::{Binary, Expr, Kind, Node, Part, Space, Stmt, Type};
use crate::number::{Number, Scalar};

pub const KERNEL_NAME: &str = "test";

pub fn source(program: &Program) -> String {
    let is_table = |&variable: &usize| matches!(program.variables[variable].storage, Storage::Table { .. });
    let (tables, common): (Vec<_>, _) = program.common_variables().into_iter().partition(is_table);
    let mut writer = Writer { program, common, text: String::new(), depth: 0 };
    tables.into_iter().for_each(|table| writer.table(table));
    let (functions, variables) = program.used();
    (0..functions.len()).filter(|&index| functions[index]).for_each(|index| writer.function(index, &variables));
    let mut head = "#pragma OPENCL FP_CONTRACT OFF\n".to_owned();
    if writer.text.contains("atom_") {
        head += "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n";
        head += "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n";
    }
    if writer.text.contains("convert_half") {
        head += "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";
    }
    if writer.text.contains("Record") {
        let fields = program.fields.iter().enumerate().map(|(index, ty)| format!("{ty} f{index}; "));
        head += &format!("typedef struct {{ {}}} Record;\n", fields.collect::<String>());
    }
    head + &writer.text
}

struct Writer<'a> {
    program: &'a Program,
    /// The variables that every function receives.
    common: Vec<usize>,
    text: String,
    depth: usize,
}

fn type_name(ty: Type) -> String {
    match ty {
        Type::Number(number) => number.to_string(),
        Type::Record => "Record".into(),
        Type::Pointer(Space::Generic, to) => format!("{to}*"),
        Type::Pointer(space, to) => format!("{space} {to}*"),
    }
}

fn commas(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn literal(ty: Number, bits: u64) -> String {
    let text = ty.scalar.show(bits);
    let text = match ty.scalar {
        Scalar::Float | Scalar::Double if !ty.scalar.float(bits).is_finite() => {
            format!("as_{}({})", ty.scalar, literal(ty.scalar.unsigned().times(1), bits))
        }
        Scalar::Int | Scalar::Long if ty.scalar.integer(bits) == ty.scalar.lowest() => {
            format!("({})({bits}ul)", ty.scalar)
        }
        Scalar::Int | Scalar::Double => text,
        Scalar::UInt => text + "u",
        Scalar::Long => text + "l",
        Scalar::ULong => text + "ul",
        Scalar::Float => text + "f",
        small => format!("({small}){text}"),
    };
    if ty.lanes == 1 { text } else { format!("({ty})({text})") }
}

impl Writer<'_> {
    fn line(&mut self, line: &str) {
        self.text += &format!("{}{line}\n", "    ".repeat(self.depth));
    }

    fn name(&self, variable: usize) -> &str {
        &self.program.variables[variable].name
    }

    /// Of the variable or its elements.
    fn type_of(&self, variable: usize) -> String {
        let variable = &self.program.variables[variable];
        format!("{}{}", if variable.is_volatile { "volatile " } else { "" }, type_name(variable.ty))
    }

    fn parameter(&self, variable: usize) -> String {
        let (ty, name) = (self.type_of(variable), self.name(variable));
        match &self.program.variables[variable].storage {
            Storage::Buffer { read_only: true, .. } => format!("global const {ty}* {name}"),
            storage if storage.space() != Space::Private => format!("{} {ty}* {name}", storage.space()),
            _ => format!("{ty} {name}"),
        }
    }

    fn table(&mut self, table: usize) {
        let variable = &self.program.variables[table];
        let (Type::Number(ty), &Storage::Table { length }) = (variable.ty, &variable.storage) else { return };
        let entry = |index: usize| {
            let lanes = (index * ty.lanes..).take(ty.lanes).map(|lane| self.program.initial(table, lane, ty.scalar));
            self.bare(&Expr::of_lanes(ty.scalar, &lanes.collect::<Vec<_>>()))
        };
        self.line(&format!("constant {ty} {}[] = {{{}}};", variable.name, commas((0..length).map(entry))));
    }

    fn function(&mut self, index: usize, used: &[bool]) {
        let (function, variables) = (&self.program.functions[index], &self.program.variables);
        let is_kernel = index == self.program.kernel();
        let declares = |variable: usize| match variables[variable].storage {
            Storage::Local { is_argument, .. } => is_kernel && !is_argument,
            _ => variables[variable].owner == Some(index) && !function.params.contains(&variable),
        };
        let params = function.params.iter().chain(&self.common).filter(|&&variable| !declares(variable));
        let params = commas(params.map(|&variable| self.parameter(variable)));
        let attribute = if function.noinline { "__attribute__((noinline)) " } else { "" };
        self.line(&match function.result {
            Some(result) => format!("{attribute}{} helper{index}({params}) {{", type_name(result)),
            None if self.program.sub_group_size != super::program::USUAL_SUB_GROUP_SIZE => {
                let size = self.program.sub_group_size;
                format!("__attribute__((intel_reqd_sub_group_size({size}))) kernel void {KERNEL_NAME}({params}) {{")
            }
            None => format!("kernel void {KERNEL_NAME}({params}) {{"),
        });
        for variable in (0..used.len()).filter(|&variable| used[variable] && declares(variable)) {
            let declaration = format!("{} {}", self.type_of(variable), self.name(variable));
            self.line(&match variables[variable].storage {
                Storage::Local { length, .. } => format!("    local {declaration}[{length}];"),
                Storage::Array { length, zeroed: true } => format!("    {declaration}[{length}] = {{0}};"),
                Storage::Array { length, .. } => format!("    {declaration}[{length}];"),
                _ => format!("    {declaration};"),
            });
        }
        self.block(&function.body);
        self.line("}");
    }

    fn block(&mut self, block: &[Stmt]) {
        self.depth += 1;
        block.iter().for_each(|stmt| self.stmt(stmt));
        self.depth -= 1;
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let exprs: Vec<String> = stmt.exprs.iter().map(|expr| self.bare(expr)).collect();
        let last_line = match &stmt.kind {
            Kind::Copy if matches!(stmt.exprs[1].node, Node::Place(_, Part::Whole)) => {
                format!("__builtin_memcpy(&{0}, &{1}, sizeof({0}));", exprs[0], exprs[1])
            }
            Kind::Copy if stmt.exprs[1].node == Node::Constant(0) => {
                format!("__builtin_memset(&{0}, 0, sizeof({0}));", exprs[0])
            }
            Kind::Assign | Kind::Copy => match &stmt.exprs[0] {
                place @ Expr { node: Node::Place(variable, Part::Packed), args, .. } => {
                    let (lanes, index) = (place.number().lanes, self.bare(&args[0]));
                    format!("vstore{lanes}({}, {index}, {});", exprs[1], self.name(*variable))
                }
                _ => format!("{} = {};", exprs[0], exprs[1]),
            },
            Kind::Call(callee) => {
                let common = self.common.iter().map(|&variable| self.name(variable).to_owned());
                format!("{} = helper{callee}({});", exprs[0], commas(exprs[1..].iter().cloned().chain(common)))
            }
            Kind::Atomic(op, result) => {
                let result = result.map_or(String::new(), |variable| format!("{} = ", self.name(variable)));
                let family = if stmt.exprs[0].number().bytes() == 8 { "atom" } else { "atomic" };
                format!("{result}{family}_{op}(&{});", exprs.join(", "))
            }
            &Kind::Retry(form) => cooperation::retry(form, &exprs),
            &Kind::Ticket { buffer, lock } => self.ticket(buffer, lock, &stmt.blocks[0]),
            &Kind::Announce(buffer) => {
                format!("atomic_xchg(&{}[{}], ({}) | 1);", self.name(buffer), exprs[0], exprs[1])
            }
            &Kind::Await { buffer, poll, form } => self.wait(buffer, poll, form, &exprs),
            &Kind::Collective(among, op) => self.collective(among, op, &exprs),
            Kind::If => {
                self.line(&format!("if ({}) {{", exprs[0]));
                self.block(&stmt.blocks[0]);
                if !stmt.blocks[1].is_empty() {
                    self.line("} else {");
                    self.block(&stmt.blocks[1]);
                }
                "}".into()
            }
            Kind::Loop { tests_first, unroll } => {
                let (condition, step) = (&exprs[0], format!("{} = {}", exprs[1], exprs[2]));
                if *unroll {
                    self.line("#pragma unroll");
                }
                self.line(&if *tests_first { format!("for (; {condition}; {step}) {{") } else { "do {".into() });
                self.block(&stmt.blocks[0]);
                if *tests_first { "}".into() } else { format!("}} while ({step}, {condition});") }
            }
            Kind::Switch(cases) => {
                self.line(&format!("switch ({}) {{", exprs[0]));
                for (case, block) in cases.iter().zip(&stmt.blocks) {
                    self.line(&case.map_or("default:;".into(), |value| format!("case {value}:;")));
                    self.block(block);
                }
                "}".into()
            }
            Kind::Label(label) => format!("label{label}:;"),
            Kind::Goto(label) => format!("goto label{label};"),
            Kind::Break => "break;".into(),
            Kind::Continue => "continue;".into(),
            Kind::Return => exprs.first().map_or("return;".into(), |value| format!("return {value};")),
            Kind::Barrier => "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);".into(),
        };
        self.line(&last_line);
    }

    /// An expression that can stand beside an operator.
    fn operand(&self, expr: &Expr) -> String {
        let text = self.bare(expr);
        match expr.node {
            Node::Binary(_) | Node::Compare(_) | Node::Both | Node::Either | Node::Select => format!("({text})"),
            _ => text,
        }
    }

    fn bare(&self, expr: &Expr) -> String {
        let (ty, arg) = (type_name(expr.ty), |index: usize| self.operand(&expr.args[index]));
        let list = || commas(expr.args.iter().map(|arg| self.bare(arg)));
        // C computes with small scalars as `int`, so their results are narrowed again.
        let is_promoted = expr.ty.number().is_some_and(|number| number.lanes == 1 && number.bytes() < 4);
        let narrowed = |text| if is_promoted { format!("({ty})({text})") } else { text };
        match &expr.node {
            Node::Constant(bits) => literal(expr.number(), *bits),
            Node::Query(query, dimension) if query.takes_dimension() => format!("get_{query}({dimension})"),
            Node::Query(query, _) => format!("get_{query}()"),
            Node::Place(variable, part) => {
                let name = self.name(*variable);
                let element = || if expr.args.is_empty() { name.to_owned() } else { format!("{name}[{}]", list()) };
                match part {
                    Part::Whole => element(),
                    Part::Field(field) => format!("{}.f{field}", element()),
                    Part::Lane(lane) => format!("{}.s{lane:x}", element()),
                    Part::Packed => format!("vload{}({}, {name})", expr.number().lanes, list()),
                }
            }
            Node::Address => format!("({ty})&{}", arg(0)),
            Node::ThroughInteger => format!("({ty})((ulong){} + {})", arg(0), arg(1)),
            Node::InHalf(op) => {
                let halves: Vec<_> = expr
                    .args
                    .iter()
                    .map(|arg| format!("convert_{}({})", ty.replace("float", "half"), self.bare(arg)))
                    .collect();
                format!("convert_{ty}({})", halves.join(&op.map_or(String::new(), |op| format!(" {op} "))))
            }
            Node::Negate => format!("-({})", list()),
            Node::Binary(Binary::Mul) if is_promoted => narrowed(format!("(uint){} * {}", arg(0), arg(1))),
            Node::Binary(op) => narrowed(format!("{} {op} {}", arg(0), arg(1))),
            Node::Compare(op) => format!("{} {op} {}", arg(0), arg(1)),
            Node::Builtin(name) => format!("{name}({})", list()),
            Node::Not => format!("!{}", arg(0)),
            Node::Both => format!("{} && {}", arg(0), arg(1)),
            Node::Either => format!("{} || {}", arg(0), arg(1)),
            Node::Any => format!("any({})", list()),
            Node::All => format!("all({})", list()),
            Node::Select => narrowed(format!("{} ? {} : {}", arg(0), arg(1), arg(2))),
            Node::Convert if expr.number().lanes == 1 => format!("({ty}){}", arg(0)),
            Node::Convert => format!("convert_{ty}({})", list()),
            Node::Saturate => format!("convert_{ty}_sat({})", list()),
            Node::Reinterpret => format!("as_{ty}({})", list()),
            Node::Build => format!("({ty})({})", list()),
            Node::Swizzle(lanes) => {
                format!("({}).s{}", list(), lanes.iter().map(|lane| format!("{lane:x}")).collect::<String>())
            }
        }
    }
}
