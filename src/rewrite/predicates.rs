//! Makes a function that answers yes or no give the opposite answer.

use super::prelude::*;

pub(super) static REWRITE: Rewrite = Rewrite {
    name: "opposite-answer",
    summary: "A function whose answer is only tested gives the opposite, so that its last `return` can go.",
    example: (
        "function f()if(btn(1))return\ncls()return 1end if(not f())pset()\nf()",
        "function f()if(btn(1))return 1\ncls()end if(f())pset()\nf()",
    ),
    role: Role::Shrinks,
    reach: Reach::Alone,
    propose: Propose::Func(propose),
};

fn propose(cx: &mut Cx, func: FuncId) -> Option<()> {
    let body = cx[func].body;
    require(matches!(cx[*cx[body].last()?], Stmt::Return(_)))?;
    let callers = cx.sole_callers(func)?;
    let mut returns = Vec::new();
    cx.each_stmt(body, |stmt| returns.extend(matches!(cx[stmt], Stmt::Return(_)).then_some(stmt)));
    let answer = |&stmt: &StmtId| match cx[stmt] {
        Stmt::Return(values) => match cx[values] {
            [] => Some(false),
            [value] if cx.is_pure(value) => cx.value(value).truth(),
            _ => None,
        },
        _ => None,
    };
    let answers = returns.iter().map(answer).collect::<Option<Vec<bool>>>()?;
    require(answers.last() == Some(&true))?;

    // Each call that is looked at, with the `not` around it if that can go.
    let mut tests = Vec::new();
    for &call in callers {
        let negation = cx.parent_expr(call).filter(|&parent| matches!(cx[parent], Expr::Unary(UnOp::Not, _)));
        if cx.stmt_call(cx.stmt_of(call)?) != Some(call) {
            require(cx[call].results() != Some(Results::All) && cx.is_only_tested(negation.unwrap_or(call), false))?;
            tests.push((call, negation));
        }
    }
    for (call, negation) in tests {
        cx.tree.set_results(call, Results::First);
        match negation {
            Some(negation) => cx.replace_by(negation, call)?,
            None => {
                let turned = Expr::Unary(UnOp::Not, cx.lift(call));
                cx.replace(call, turned)?
            }
        }
    }
    for (stmt, answer) in returns.into_iter().zip(answers) {
        let values: Vec<ExprId> = (!answer).then(|| cx.int(1)).into_iter().collect();
        let values = cx.list(&values);
        if cx[body].last() == Some(&stmt) {
            cx.splice(stmt, &[])
        } else {
            cx.replace_stmt(stmt, Stmt::Return(values))
        }?;
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::REWRITE;
    use crate::rewrite::testing::declines;

    #[test]
    fn an_answer_that_is_shown_or_computed_stays() {
        declines(&REWRITE, "function f() if(btn(1))return\nreturn true end ?not f()");
        declines(&REWRITE, "function f() if(btn(1))return btn(2)\nreturn true end if(f())cls()");
        declines(&REWRITE, "function f() if(btn(1))return\nreturn true end foreach({1},f) if(f())cls()");
    }
}
