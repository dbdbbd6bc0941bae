//! Works out the tool calls of a script from its syntax.
//!
//! The evaluator follows variables, loops, templates and the script's own functions. Nothing is
//! run, so whatever depends on a tool's result is unknown, which is `null` here. Both sides of a
//! branch are taken.

use foldhash::HashMap;
use oxc_allocator::Vec as ArenaVec;
use oxc_ast::ast::{
    Argument, ArrayExpression, ArrayExpressionElement, ArrowFunctionBody, AssignmentExpression,
    AssignmentOperator, BinaryOperator, BindingPattern, CallExpression, CatchClause,
    ConditionalExpression, Expression, ForOfStatement, ForStatement, ForStatementLeft,
    FormalParameters, Function, FunctionBody, IfStatement, LogicalExpression, ObjectExpression,
    ObjectPropertyKind, Program, ReturnStatement, Statement, SwitchCase, TemplateLiteral,
    UpdateExpression, UpdateOperator, VariableDeclarator,
};
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use serde_json::{Map, Value};

use super::branch::ON_A_BRANCH;
use super::values::{
    MOST_ITERATIONS, as_text, combined, iterations, part_of, result_of_method, weight,
};
use crate::conversation::message::Call;

/// How much work a script gets, in expressions and in bytes of values that are copied.
const FUEL: usize = 1 << 20;
const MOST_CALLS: usize = 64;
const MOST_FRAMES: usize = 4;

/// The calls that `program` makes as `tools.name(…)`, in order, or `None` if the evaluation runs
/// out of fuel.
pub(super) fn calls_of(program: &Program) -> Option<Vec<Call>> {
    let mut evaluator = Evaluator { fuel: FUEL, ..Evaluator::default() };
    evaluator.visit_program(program);
    (evaluator.fuel > 0).then_some(evaluator.calls)
}

#[derive(Default)]
struct Evaluator<'a> {
    /// Scripts are short and seldom use a name twice, so there is only one scope.
    variables: HashMap<&'a str, Value>,
    functions: HashMap<&'a str, Lambda<'a>>,
    returned: Value,
    frames: usize,
    /// What is being evaluated runs only on a condition that is not known.
    is_on_a_branch: bool,
    /// An uncertain branch may have left the loop or the script, so every later call is uncertain
    /// too.
    may_have_left: bool,
    fuel: usize,
    calls: Vec<Call>,
}

#[derive(Clone, Copy)]
struct Lambda<'a> {
    parameters: &'a FormalParameters<'a>,
    body: LambdaBody<'a>,
}

#[derive(Clone, Copy)]
enum LambdaBody<'a> {
    Block(&'a FunctionBody<'a>),
    Expression(&'a Expression<'a>),
}

impl<'a> Visit<'a> for Evaluator<'a> {
    fn visit_expression(&mut self, expression: &Expression<'a>) {
        self.value(self.alloc(expression));
    }

    fn visit_statements(&mut self, statements: &ArenaVec<'a, Statement<'a>>) {
        let statements = self.alloc(statements);
        if !self.spend(statements.len()) {
            return;
        }
        // A function can be called above its declaration.
        for statement in statements {
            if let Statement::FunctionDeclaration(function) = statement {
                let name = function.id.as_ref().map(|id| id.name.as_str());
                if let (Some(name), Some(lambda)) = (name, Lambda::of(function)) {
                    self.functions.insert(name, lambda);
                }
            }
        }
        walk::walk_statements(self, statements);
    }

    fn visit_statement(&mut self, statement: &Statement<'a>) {
        match statement {
            _ if !self.spend(1) => {}
            Statement::FunctionDeclaration(_) => {}
            Statement::WhileStatement(repeated) => {
                self.visit_expression(&repeated.test);
                self.on_a_branch(|own| own.visit_statement(&repeated.body));
            }
            _ => walk::walk_statement(self, statement),
        }
        let leaves = matches!(
            statement,
            Statement::ReturnStatement(_)
                | Statement::ContinueStatement(_)
                | Statement::BreakStatement(_)
                | Statement::ThrowStatement(_)
        );
        self.may_have_left |= leaves && self.is_on_a_branch;
    }

    fn visit_if_statement(&mut self, statement: &IfStatement<'a>) {
        self.visit_expression(&statement.test);
        let branches = [&statement.consequent].into_iter().chain(&statement.alternate);
        self.on_a_branch(|own| branches.for_each(|branch| own.visit_statement(branch)));
    }

    fn visit_conditional_expression(&mut self, choice: &ConditionalExpression<'a>) {
        self.visit_expression(&choice.test);
        self.on_a_branch(|own| {
            [&choice.consequent, &choice.alternate]
                .into_iter()
                .for_each(|branch| own.visit_expression(branch))
        });
    }

    fn visit_logical_expression(&mut self, logical: &LogicalExpression<'a>) {
        self.visit_expression(&logical.left);
        self.on_a_branch(|own| own.visit_expression(&logical.right));
    }

    fn visit_switch_case(&mut self, case: &SwitchCase<'a>) {
        self.on_a_branch(|own| walk::walk_switch_case(own, case));
    }

    fn visit_catch_clause(&mut self, clause: &CatchClause<'a>) {
        self.on_a_branch(|own| own.visit_block_statement(&clause.body));
    }

    fn visit_variable_declarator(&mut self, declarator: &VariableDeclarator<'a>) {
        let VariableDeclarator { id, init, .. } = self.alloc(declarator);
        if let (Some(name), Some(function)) =
            (id.get_identifier_name(), init.as_ref().and_then(|init| self.lambda(init)))
        {
            self.functions.insert(name.as_str(), function);
        } else {
            let value = init.as_ref().map(|init| self.value(init)).unwrap_or_default();
            self.bind(id, value);
        }
    }

    fn visit_for_of_statement(&mut self, statement: &ForOfStatement<'a>) {
        let ForOfStatement { left, right, body, .. } = self.alloc(statement);
        for item in iterations(self.value(right)) {
            if let ForStatementLeft::VariableDeclaration(declaration) = left
                && let Some(declarator) = declaration.declarations.first()
            {
                self.bind(&declarator.id, item);
            }
            self.visit_statement(body);
        }
    }

    fn visit_for_statement(&mut self, statement: &ForStatement<'a>) {
        let ForStatement { init, test, update, body, .. } = self.alloc(statement);
        init.iter().for_each(|init| self.visit_for_statement_init(init));
        for _ in 0..MOST_ITERATIONS {
            let goes_on = test.as_ref().and_then(|test| self.value(test).as_bool());
            if goes_on != Some(false) {
                self.visit_statement(body);
                update.iter().for_each(|update| self.visit_expression(update));
            }
            if goes_on != Some(true) {
                break;
            }
        }
    }

    fn visit_return_statement(&mut self, statement: &ReturnStatement<'a>) {
        let argument = self.alloc(statement).argument.as_ref();
        self.returned = argument.map(|argument| self.value(argument)).unwrap_or_default();
    }
}

/// Expressions.
impl<'a> Evaluator<'a> {
    fn value(&mut self, expression: &'a Expression<'a>) -> Value {
        if !self.spend(1) {
            return Value::Null;
        }
        let value = match expression {
            Expression::StringLiteral(literal) => literal.value.as_str().into(),
            Expression::NumericLiteral(literal) => (literal.value as i64).into(),
            Expression::BooleanLiteral(literal) => literal.value.into(),
            Expression::TemplateLiteral(template) => self.filled(template, false),
            // Scripts use tagged templates for `String.raw`.
            Expression::TaggedTemplateExpression(tagged) => self.filled(&tagged.quasi, true),
            Expression::Identifier(variable) => self.variable(variable.name.as_str()),
            Expression::ArrayExpression(array) => self.array(array),
            Expression::ObjectExpression(object) => self.object(object),
            Expression::AwaitExpression(awaited) => self.value(&awaited.argument),
            Expression::CallExpression(call) => self.call(call),
            Expression::AssignmentExpression(assignment) => self.assign(assignment),
            Expression::UpdateExpression(update) => self.count(update),
            Expression::BinaryExpression(binary) => {
                combined(&self.value(&binary.left), binary.operator, &self.value(&binary.right))
            }
            Expression::StaticMemberExpression(member) => {
                part_of(self.value(&member.object), &member.property.name.as_str().into())
            }
            Expression::ComputedMemberExpression(member) => {
                part_of(self.value(&member.object), &self.value(&member.expression))
            }
            other => {
                walk::walk_expression(self, other);
                Value::Null
            }
        };
        if self.spend(weight(&value)) { value } else { Value::Null }
    }

    fn spend(&mut self, fuel: usize) -> bool {
        self.fuel = self.fuel.saturating_sub(fuel);
        self.fuel > 0
    }

    fn on_a_branch(&mut self, visit: impl FnOnce(&mut Self)) {
        let was_on_a_branch = std::mem::replace(&mut self.is_on_a_branch, true);
        visit(self);
        self.is_on_a_branch = was_on_a_branch;
    }

    fn variable(&self, name: &str) -> Value {
        self.variables.get(name).cloned().unwrap_or_default()
    }

    fn filled(&mut self, template: &'a TemplateLiteral<'a>, is_raw: bool) -> Value {
        let mut text = String::new();
        for (index, part) in template.quasis.iter().enumerate() {
            text.push_str(&part.value.cooked.filter(|_| !is_raw).unwrap_or(part.value.raw));
            if let Some(hole) = template.expressions.get(index) {
                text.push_str(&as_text(&self.value(hole)));
            }
        }
        text.into()
    }

    fn array(&mut self, array: &'a ArrayExpression<'a>) -> Value {
        self.spend(array.elements.len());
        let item = |element: &'a ArrayExpressionElement<'a>| {
            let value = element.as_expression().map(|expression| self.value(expression));
            value.unwrap_or_else(|| {
                self.visit_array_expression_element(element);
                Value::Null
            })
        };
        array.elements.iter().map(item).collect()
    }

    fn object(&mut self, object: &'a ObjectExpression<'a>) -> Value {
        let mut fields = Map::new();
        for property in &object.properties {
            match property {
                ObjectPropertyKind::ObjectProperty(field) => {
                    let value = self.value(&field.value);
                    if let Some(name) = field.key.static_name() {
                        fields.insert(name.into(), value);
                    }
                }
                ObjectPropertyKind::SpreadProperty(spread) => {
                    if let Value::Object(more) = self.value(&spread.argument) {
                        fields.extend(more);
                    }
                }
            }
        }
        fields.into()
    }

    fn assign(&mut self, assignment: &'a AssignmentExpression<'a>) -> Value {
        let right = self.value(&assignment.right);
        if let Some(name) = assignment.left.get_identifier_name() {
            let value = match assignment.operator {
                AssignmentOperator::Assign => right,
                AssignmentOperator::Addition => {
                    combined(&self.variable(name), BinaryOperator::Addition, &right)
                }
                _ => Value::Null,
            };
            self.spend(weight(&value));
            self.variables.insert(name, value);
        }
        Value::Null
    }

    fn count(&mut self, update: &'a UpdateExpression<'a>) -> Value {
        let increment = if update.operator == UpdateOperator::Increment { 1 } else { -1 };
        let name = update.argument.get_identifier_name();
        if let Some(counter) = name.and_then(|name| self.variables.get_mut(name)) {
            *counter = counter.as_i64().and_then(|count| count.checked_add(increment)).into();
        }
        Value::Null
    }

    fn bind(&mut self, pattern: &'a BindingPattern<'a>, mut value: Value) {
        if !self.spend(pattern.span().size() as usize) {
            return;
        }
        let mut take = |key: Value| match key {
            Value::String(name) => value.get_mut(name).map(Value::take),
            index => value.get_mut(index.as_u64()? as usize).map(Value::take),
        };
        match pattern {
            BindingPattern::ArrayPattern(array) => {
                for (index, element) in array.elements.iter().enumerate() {
                    let item = take(index.into()).unwrap_or_default();
                    element.iter().for_each(|element| self.bind(element, item.clone()));
                }
            }
            BindingPattern::ObjectPattern(object) => {
                for property in &object.properties {
                    let field = property.key.static_name().and_then(|name| take(name.into()));
                    self.bind(&property.value, field.unwrap_or_default());
                }
            }
            BindingPattern::AssignmentPattern(with_default) => self.bind(&with_default.left, value),
            BindingPattern::BindingIdentifier(variable) => {
                self.variables.insert(variable.name.as_str(), value);
            }
        }
    }
}

/// Calls.
impl<'a> Evaluator<'a> {
    fn call(&mut self, call: &'a CallExpression<'a>) -> Value {
        if let Some(function) = self.lambda(&call.callee) {
            let arguments = self.arguments(call);
            return self.apply(function, arguments);
        }
        let Some(member) = call.callee.as_member_expression() else {
            self.arguments(call);
            return Value::Null;
        };
        let method = member.static_property_name().unwrap_or_default();
        if member.object().is_specific_id("tools") {
            let arguments = self.arguments(call).into_iter().next().unwrap_or_default();
            if self.calls.len() < MOST_CALLS {
                let id = if self.is_on_a_branch || self.may_have_left { ON_A_BRANCH } else { "" };
                self.calls.push(Call { id: id.into(), tool: method.into(), arguments });
            }
            return Value::Null;
        }
        if let (Expression::Identifier(list), "push") = (member.object(), method) {
            let more = self.arguments(call);
            if let Some(Value::Array(items)) = self.variables.get_mut(list.name.as_str()) {
                items.extend(more);
            }
            return Value::Null;
        }
        let object = self.value(member.object());
        let callback = call.arguments.first().and_then(Argument::as_expression);
        if let Some(function) = callback.and_then(|callback| self.lambda(callback)) {
            let each = iterations(object).zip(0..);
            let results: Value =
                each.map(|(item, at)| self.apply(function, vec![item, at.into()])).collect();
            return if method == "map" { results } else { Value::Null };
        }
        result_of_method(object, method, &self.arguments(call))
    }

    fn arguments(&mut self, call: &'a CallExpression<'a>) -> Vec<Value> {
        let expressions = call.arguments.iter().map(|argument| match argument {
            Argument::SpreadElement(spread) => Some(&spread.argument),
            other => other.as_expression(),
        });
        expressions.flatten().map(|expression| self.value(expression)).collect()
    }

    /// The function that `expression` is or names.
    fn lambda(&self, expression: &'a Expression<'a>) -> Option<Lambda<'a>> {
        match expression {
            Expression::Identifier(name) => self.functions.get(name.name.as_str()).copied(),
            Expression::FunctionExpression(function) => Lambda::of(function),
            Expression::ArrowFunctionExpression(arrow) => {
                let body = match &arrow.body {
                    ArrowFunctionBody::FunctionBody(block) => LambdaBody::Block(block),
                    other => LambdaBody::Expression(other.as_expression()?),
                };
                Some(Lambda { parameters: &arrow.params, body })
            }
            _ => None,
        }
    }

    fn apply(&mut self, function: Lambda<'a>, arguments: Vec<Value>) -> Value {
        if self.frames == MOST_FRAMES || !self.spend(function.parameters.items.len()) {
            return Value::Null;
        }
        let mut arguments = arguments.into_iter();
        for parameter in &function.parameters.items {
            let default = || parameter.initializer.as_ref().map(|default| self.value(default));
            let value = arguments.next().or_else(default).unwrap_or_default();
            self.bind(&parameter.pattern, value);
        }
        self.frames += 1;
        let result = match function.body {
            LambdaBody::Expression(expression) => self.value(expression),
            LambdaBody::Block(block) => {
                self.visit_function_body(block);
                self.returned.take()
            }
        };
        self.frames -= 1;
        result
    }
}

impl<'a> Lambda<'a> {
    fn of(function: &'a Function<'a>) -> Option<Self> {
        Some(Self {
            parameters: &function.params,
            body: LambdaBody::Block(function.body.as_ref()?),
        })
    }
}
