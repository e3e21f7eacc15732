//! Reading a function. Values and blocks keep their numbers, and may be used before the line that defines them.

use std::str::FromStr;

use rustc_hash::FxHashSet;

use super::tokens::{Tokens, parse, unexpected};
use super::{PLAIN_OPS, implied_type};
use crate::{
    Access, Block, Edge, Function, Location, Op, Scalar, Slot, SlotData, Spread, SubGroupOp, Terminator, Type, Unroll,
    Value, eval,
};

impl FromStr for Function {
    type Err = String;

    /// The result is not verified.
    fn from_str(text: &str) -> Result<Self, String> {
        let mut parser = Parser {
            function: Function::new(&[], Type::VOID),
            block: Function::ENTRY,
            values: FxHashSet::default(),
            blocks: FxHashSet::default(),
        };
        for pass in [Parser::declare, Parser::define] {
            for (line, number) in text.lines().zip(1..) {
                pass(&mut parser, &mut Tokens(line)).map_err(|reason| format!("line {number}: {reason}"))?;
            }
        }
        if parser.blocks.contains(&Function::ENTRY) { Ok(parser.function) } else { Err("no block0".into()) }
    }
}

struct Parser {
    function: Function,
    block: Block,
    values: FxHashSet<Value>,
    blocks: FxHashSet<Block>,
}

enum Operand<'a> {
    Named(Value),
    Constant(Vec<&'a str>, Option<Type>),
}

fn is_numbered(mut line: Tokens, prefix: &str) -> bool {
    line.numbered(prefix).is_ok()
}

impl Parser {
    /// The first pass: headers, slots and the type of each value.
    fn declare(&mut self, line: &mut Tokens) -> Result<(), String> {
        if line.peek().starts_with("function") {
            self.function.result = line.typed_name()?.1;
            line.expect("{")?;
        } else if is_numbered(*line, "slot") {
            line.expect(&self.function.slots.next_key().to_string())?;
            line.expect("=")?;
            let bytes = line.parse()?;
            line.expect("align")?;
            self.function.slots.push(SlotData { bytes, align: line.parse()? });
        } else if is_numbered(*line, "block") {
            self.declare_block(line)?;
        } else {
            if let Ok(number) = line.numbered("v") {
                line.expect("=")?;
                self.declare_value(number, line.typed_name()?.1)?;
            }
            return Ok(());
        }
        line.expect("")
    }

    fn declare_value(&mut self, number: u32, ty: Type) -> Result<Value, String> {
        let value = Value::from_u32(number);
        while !self.function.values.is_valid(value) {
            self.function.create(Op::Fence, &[], Type::VOID, Location::default());
        }
        self.function[value].ty = ty;
        if self.values.insert(value) { Ok(value) } else { Err(format!("{value} is defined twice")) }
    }

    fn declare_block(&mut self, line: &mut Tokens) -> Result<(), String> {
        let block = Block::from_u32(line.numbered("block")?);
        if !self.blocks.insert(block) {
            return Err(format!("{block} is defined twice"));
        }
        while !self.function.blocks.is_valid(block) {
            self.function.add_block();
        }
        self.function[block].params = line.optional_list(|line| {
            let number = line.numbered("v")?;
            line.expect(":")?;
            let param = self.declare_value(number, line.parse()?)?;
            self.function[param].op = Op::Param(block);
            Ok(param)
        })?;
        for flag in line.until(":") {
            match flag {
                "unroll" => self.function[block].unroll = Unroll::Wanted,
                "nounroll" => self.function[block].unroll = Unroll::Never,
                "cold" => self.function[block].cold = true,
                _ => return Err(unexpected(flag)),
            }
        }
        line.expect(":")
    }

    /// The second pass: instructions and terminators.
    fn define(&mut self, line: &mut Tokens) -> Result<(), String> {
        if is_numbered(*line, "block") {
            self.block = self.block_name(line)?;
            return Ok(());
        }
        if line.peek().starts_with("function") || is_numbered(*line, "slot") || ["", "}"].contains(&line.peek()) {
            return Ok(());
        }
        match self.terminator(line)? {
            Some(terminator) => self.function[self.block].terminator = terminator,
            None => self.instruction(line)?,
        }
        line.expect("")
    }

    fn terminator(&mut self, line: &mut Tokens) -> Result<Option<Terminator>, String> {
        Ok(Some(if line.eat("jump") {
            Terminator::Jump(self.edge(line)?)
        } else if line.eat("branch") {
            let condition = self.value(line, Type::BOOL)?;
            line.expect(",")?;
            let edges = line.list(|line| self.edge(line))?;
            Terminator::Branch(condition, edges.try_into().map_err(|_| "a branch has two edges")?)
        } else if line.eat("return") {
            Terminator::Return((!line.eat("")).then(|| self.value(line, self.function.result)).transpose()?)
        } else if line.eat("unreachable") {
            Terminator::Unreachable
        } else {
            return Ok(None);
        }))
    }

    fn block_name(&self, line: &mut Tokens) -> Result<Block, String> {
        let block = Block::from_u32(line.numbered("block")?);
        self.blocks.get(&block).copied().ok_or_else(|| format!("{block} is not defined"))
    }

    fn edge(&mut self, line: &mut Tokens) -> Result<Edge, String> {
        let to = self.block_name(line)?;
        let mut params = self.function[to].params.clone().into_iter();
        let args = line.optional_list(|line| {
            let implied = params.next().map_or(Type::VOID, |param| self.function.ty(param));
            self.value(line, implied)
        })?;
        Ok(Edge::new(to, &args))
    }

    fn instruction(&mut self, line: &mut Tokens) -> Result<(), String> {
        let value = if is_numbered(*line, "v") {
            let value = Value::from_u32(line.numbered("v")?);
            line.expect("=").map(|()| value)?
        } else {
            self.function.create(Op::Fence, &[], Type::VOID, Location::default())
        };
        let (name, ty) = line.typed_name()?;
        let op = operation(name, line)?;
        let operands =
            if ["", "@"].contains(&line.peek()) { Vec::new() } else { line.list(|line| self.operand(line))? };
        let named = operands.iter().find_map(|operand| match operand {
            Operand::Named(value) => Some(self.function.ty(*value)),
            Operand::Constant(..) => None,
        });
        for (index, operand) in operands.into_iter().enumerate() {
            let arg = self.resolve(operand, implied_type(&op, ty, index, named))?;
            self.function[value].args.push(arg);
        }
        if line.eat("@") {
            let file = line.parse()?;
            line.expect(":")?;
            let number = line.parse()?;
            line.expect(":")?;
            self.function[value].location = Location { file, line: number, column: line.parse()? };
        }
        (self.function[value].op, self.function[value].ty) = (op, ty);
        self.function[self.block].insts.push(value);
        Ok(())
    }

    fn value(&mut self, line: &mut Tokens, implied: Type) -> Result<Value, String> {
        let operand = self.operand(line)?;
        self.resolve(operand, implied)
    }

    fn operand<'a>(&self, line: &mut Tokens<'a>) -> Result<Operand<'a>, String> {
        if is_numbered(*line, "v") {
            let value = Value::from_u32(line.numbered("v")?);
            return self.values.get(&value).copied().map(Operand::Named).ok_or(format!("{value} is not defined"));
        }
        let lanes = if line.eat("[") {
            let lanes = line.until("]");
            line.expect("]").map(|()| lanes)?
        } else {
            vec![line.take()]
        };
        Ok(Operand::Constant(lanes, line.eat(":").then(|| line.parse()).transpose()?))
    }

    fn resolve(&mut self, operand: Operand, implied: Type) -> Result<Value, String> {
        let (lanes, ty) = match operand {
            Operand::Named(value) => return Ok(value),
            Operand::Constant(lanes, ty) => (lanes, ty.unwrap_or(implied)),
        };
        if ty.scalar == Scalar::Void {
            return Err("the constant needs a type".into());
        }
        if lanes.is_empty() || ![1, ty.lanes.into()].contains(&lanes.len()) {
            return Err(format!("{} lanes do not make {ty}", lanes.len()));
        }
        let bits = lanes.iter().map(|lane| number(lane, ty.scalar)).collect::<Result<Vec<_>, _>>()?;
        Ok(self.function.constant_lanes(ty, &bits))
    }
}

fn number(token: &str, scalar: Scalar) -> Result<u64, String> {
    if let Some(digits) = token.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).map_err(|_| unexpected(token));
    }
    match scalar {
        Scalar::Bool => parse::<bool>(token).map(u64::from),
        Scalar::F16 | Scalar::F32 => parse::<f32>(token).map(|number| eval::float_bits(scalar, number.into())),
        Scalar::F64 => parse(token).map(f64::to_bits),
        _ => parse::<i128>(token).map(|number| number as u64),
    }
}

fn operation(name: &str, line: &mut Tokens) -> Result<Op, String> {
    let unknown = || format!("unknown operation `{name}`");
    if !line.eat("<") {
        let keyword = (name.parse().map(Op::Unary))
            .or_else(|_| name.parse().map(Op::Binary))
            .or_else(|_| name.parse().map(Op::Compare))
            .or_else(|_| name.parse().map(Op::Cast));
        let plain = PLAIN_OPS.into_iter().find(|(plain, _)| *plain == name).map(|(_, op)| op);
        return keyword.ok().or(plain).ok_or_else(unknown);
    }
    let op = match name {
        "reduce" => Op::SubGroup(SubGroupOp::Reduce(line.parse()?, line.parse()?)),
        "scan" => Op::SubGroup(SubGroupOp::Scan(line.parse()?)),
        "prescan" => Op::SubGroup(SubGroupOp::ScanExclusive(line.parse()?)),
        "get" => Op::Get(line.parse()?),
        "set" => Op::Set(line.parse()?),
        "extract" => Op::Extract(line.parse()?),
        "insert" => Op::Insert(line.parse()?),
        "shuffle" => Op::Shuffle(line.until(">").into_iter().map(parse::<u16>).collect::<Result<_, _>>()?),
        "load" => Op::Load(access(line)?),
        "store" => Op::Store(access(line)?),
        "gather" => Op::Gather(access(line)?, spread(line)?),
        "scatter" => Op::Scatter(access(line)?, spread(line)?),
        "atomic" => Op::Atomic(line.parse()?, line.parse()?),
        "copy" => Op::Copy { bytes: line.parse()?, to: access(line)?, from: access(line)? },
        "zero" => Op::Zero { bytes: line.parse()?, to: access(line)? },
        "slot" => Op::SlotAddress(Slot::from_u32(line.numbered("")?)),
        "variable" => Op::VariableAddress(line.symbol()?),
        "call" => Op::Call(line.symbol()?),
        "calllanes" => Op::CallLanes(line.symbol()?),
        "query" => Op::Query(line.parse()?, line.parse()?),
        "barrier" => Op::Barrier(line.parse()?),
        "count" => Op::Count(line.parse()?),
        "assert" => Op::Assert(line.parse()?),
        _ => return Err(unknown()),
    };
    line.expect(">").map(|()| op)
}

fn access(line: &mut Tokens) -> Result<Access, String> {
    Ok(Access { space: line.parse()?, volatile: line.eat("volatile") })
}

fn spread(line: &mut Tokens) -> Result<Spread, String> {
    Ok(Spread { scale: line.parse()?, fields: line.parse()? })
}
