"""Tables as people type them: each gives its right value, or a refusal that says what settles it."""

# One case a line reads best.
# ruff: noqa: E501

import random
import re

import pytest

PONG, WALKER, CHEETAH = "atari/pong", "dmc/walker-walk", "dmc/cheetah-run"


def lines(text):
    return text.replace(" / ", "\n") + "\n"


# The table, the options, each algorithm's mean, and the first algorithm's runs on each task.
READ = {
    "algorithm name": ("Algorithm Name,task,return / A,pong,1 / A,pong,2 / B,pong,20", "", {"A": 1.5, "B": 20}, {PONG: 2}),
    "domain": ("domain,task,score / cheetah,run,500 / cheetah,run,520 / walker,run,100", "", 305, {CHEETAH: 2, "dmc/walker-run": 1}),
    "env and task": ("env,task,score / walker,walk,5 / dog,walk,7", "--column task=env+task", 6, {WALKER: 1, "dog-walk": 1}),
    "suite": ("suite,task,score / dmc,walker_walk,5 / atari,Pong,7", "", 6, {WALKER: 1, PONG: 1}),
    "two suites": ("suite,task,score / dmc,walker_walk,5 / noisy,walker_walk,7", "", 6, {WALKER: 1, "noisy-walker_walk": 1}),
    "another suite's ant": ("suite,task,score / mujoco,ant,5", "", 5, {"mujoco-ant": 1}),
    "versions": ("env,score / Ant-v3,3 / Ant-v4,4 / Gym-Ant-v4,6 / AntBulletEnv-v0,7", "", 5, {"Ant-v3": 1, "Ant-v4": 2, "pybullet/ant": 1}),
    "iteration": ("task,iteration,return / pong,1,-21 / pong,2,0 / pong,3,20", "", 20, {PONG: 1}),
    "a long name of steps": ("task,total_env_steps,return / pong,0,1 / pong,100,9", "", 9, {PONG: 1}),
    "millions of steps": ("task,Steps (M),return / pong,0.5,3 / pong,1.000,9", "--at 500k", 3, {PONG: 1}),
    "steps of four": ("task,step,return / pong,100,3 / pong,400,9", "--step-size 4 --at 400", 3, {PONG: 1}),
    "evaluation": ("task,episode_reward,eval_reward,eval_reward_std / pong,3,4,1.5", "", 4, {PONG: 1}),
    "never the best": ("task,best_return,final_return / pong,9,4", "", 4, {PONG: 1}),
    "a sparse log": ("task,step,loss,eval/return / pong,90,1,4 / pong,91,2, / pong,100,,5", "", 5, {PONG: 1}),
    "summary seeds": ("task,seed,score / pong,0,10 / pong,1,12 / pong,mean,11 / pong,Std. dev.,1", "", 11, {PONG: 2}),
    "summary tasks": ("task,seed,score / pong,0,10 / Average,,10 / Median HNS,,0.5 / #Superhuman,,0", "", 10, {PONG: 1}),
    "summary algorithms": ("algo,task,score / MAX,pong,10 / Mean,,10", "", {"MAX": 10}, {PONG: 1}),
    "an algorithm called best": ("algo,task,score / best,pong,3 / best,pong,5", "", {"best": 4}, {PONG: 2}),
    "a task that is asked for": ("task,score / sum,3", "--where task=sum", 3, {"sum": 1}),
    "longer names": (",domain_name,task_name,trial_id,AverageReturnEvalPolicy,OriginalEnvironmentSteps / 0,cheetah,run,0,1,0 / 1,cheetah,run,0,3,9 / 2,cheetah,run,1,5,9", "", 4, {CHEETAH: 2}),
    "viewrl's own table": ("label,algorithm,task,seed,id,env_steps,return,success,status / A,a,atari/pong,0,f3,9,3,,done / A,a,atari/pong,1,e7,9,5,,done", "", {"A": 4}, {PONG: 2}),
    "statistics of a score": ("task,return,return_std,best_return / pong,3,1,7 / pong,5,2,8", "", 4, {PONG: 2}),
    "capitals": ("ALGO,GAME,ENVSTEPS,EVALRETURN / A,pong,1,3 / a.,pong,2,5", "", {"A": 5}, {PONG: 1}),
    "an index": (",task,score / 0,pong,3 / 1,pong,5", "", 4, {PONG: 2}),
    "one step for all": ("task,steps,score / pong,100k,3 / pong,100k,5", "--at 100k", 4, {PONG: 2}),
    "three decimals each": ("task,score / qbert,4.250 / qbert,0 / qbert,1.750", "", 2, {"atari/qbert": 3}),
    "seeds across": ("game,Seed 1,Seed 2,Average score,std / pong,3,5,4,1 / boxing,6,-,6,0", "", 5, {PONG: 2, "atari/boxing": 1}),
    "a number of epochs": ("task,epochs,score / pong,10,3 / pong,10,5", "", 4, {PONG: 2}),
    "parts of a reward": ("task,seed,score,reward_1,reward_2 / pong,1,3,1,2", "", 3, {PONG: 1}),
    "any case": ("algo,task,score / A,My Task,3 / a,my_task,5", "", {"A": 4}, {"My Task": 2}),
    "a code fence": ("``` / task,score / pong,3 / ```", "", 3, {PONG: 1}),
    "Markdown": ("| task | seed | score | / |---|--:|--:| / | pong | 1 | 3 | / | pong | 2 | 5 |", "", 4, {PONG: 2}),
    "spaces": ("task  seed  score / pong  1     3 / pong  2  5", "", 4, {PONG: 2}),
    "remarks": ("Table 1: scores, by task / task,seed,score / # first / pong,1,3 /  / Source: our runs", "", 3, {PONG: 1}),
    "kept tasks": ("task,score / pong,3 / walker_walk,5 / dog,", "--where task=dmc/*", 5, {WALKER: 1}),
    "a given task": ("seed,score / 1,3", "--task Pong-v4 --algorithm A", {"A": 3}, {PONG: 1}),
    "a selected task": ("task,score / pong,3 / boxing,5", "--task atari/pong", 3, {PONG: 1}),
    "a renamed algorithm": ("algo,task,score / x,pong,3", "--algorithm 007", {"007": 3}, {PONG: 1}),
    "success": ("task,return,success / mw-drawer-close,4100,0.8", "--normalize", 0.8, {"metaworld/drawer-close": 1}),
    "each suite's metric": ("task,return,success / mw-push,4100,0.8 / walker_walk,400,", "--normalize", 0.6, {"metaworld/push": 1, WALKER: 1}),
    "percent in the name": ("task,Success rate (%) / push-v2,80", "--normalize", 0.8, {"metaworld/push": 1}),
    "percent in the cells": ("task,success / push-v2,80%", "--normalize", 0.8, {"metaworld/push": 1}),
    "percent as an option": ("task,success / push-v2,80", "--normalize --percent", 0.8, {"metaworld/push": 1}),
    "normalised once": ("game,HNS / alien,0.25", "--normalize", 0.25, {"atari/alien": 1}),
    "a game of the 57": ("game,score / Montezuma's Revenge,4753.3", "--normalize", 1, {"atari/montezuma_revenge": 1}),
    "a suite's other task": ("task,score / dmc_dog_run,250", "--normalize", 0.25, {"dmc/dog_run": 1}),
}  # fmt: skip


@pytest.mark.parametrize("name", READ)
def test_a_table_gives_its_right_value(aggregate, name):
    table, options, means, runs = READ[name]
    found = aggregate(lines(table), options)
    assert found.means == (means if isinstance(means, dict) else {"theirs": means})
    assert next(iter(found.runs.values())) == runs


# The table, the options that it is tried with, the further ones that it needs, the means, and the runs.
ASKED = {
    "metric": ("task,metric,value / pong,return,10 / pong,loss,0.1 / pong,return,12 / pong,loss,0.2", "", "--column score=value --where metric=return", 11, {PONG: 2}),
    "tags": ("task,step,tag,value / pong,5,train/return,3 / pong,5,eval/return,4 / pong,6,lr,1", "", "--column score=value --where tag=eval/return", 4, {PONG: 1}),
    "a chosen metric": ("task,metric,value / pong,a,10 / pong,b,3", "", "--column score=value --where metric=b", 3, {PONG: 1}),
    "mode": ("task,seed,mode,return / pong,1,train,3 / pong,1,eval,4", "", "--where mode=eval", 4, {PONG: 1}),
    "episodes": ("task,seed,step,episode,return / pong,1,9,0,3 / pong,1,9,1,5", "", "--column episode=episode", 4, {PONG: 1}),
    "numbers across": (",0,1 / Pong,3,5", "", "--column 'task=unnamed (column 1)' --column seed=@header", 4, {PONG: 2}),
    "a summary in the index": (",task,score / 0,pong,3 / 1,pong,5 / sum,pong,8", "", "--where 'unnamed (column 1)=0,1' --ignore 'unnamed (column 1)'", 4, {PONG: 2}),
    "steps across": ("task,seed,score@100k,score@0.5M / pong,1,3,5 / pong,2,4,6", "--at 500k", "--column step=@header", 5.5, {PONG: 2}),
    "tasks across": ("method,seed,Pong,Other,Mean / A,1,3,5,4", "", "--column task=@header", {"A": 4}, {PONG: 1, "Other": 1}),
    "algorithms across": ("Game,Human,SPR,Mine / Pong,14,3,5 / Mean,1,1,1", "", "--column algorithm=@header", {"Human": 14, "SPR": 3, "Mine": 5}, {PONG: 1}),
    "any across": ("game,x,y / pong,3,5", "", "--column algorithm=@header", {"x": 3, "y": 5}, {PONG: 1}),
    "thousands by commas": ("task\tscore / qbert\t4,250 / qbert\t975 / qbert\t3,900", "", "--decimal .", 3041.667, {"atari/qbert": 3}),
    "thousands by points": ("task;score / qbert;4.250 / qbert;975 / qbert;3.900", "", "--decimal ,", 3041.667, {"atari/qbert": 3}),
    "three decimals": ("task;score / qbert;4,250 / qbert;1000", "", "--decimal ,", 502.125, {"atari/qbert": 2}),
    "a named mark": ("task;score / pong;4,250", "", "--decimal ,", 4.25, {PONG: 1}),
    "circumstances": ("task,seed,score,gpu,Notes / pong,1,3,a,x / pong,2,3,a,x / pong,3,5,b, / pong,4,5,b,", "", "--ignore gpu --ignore Notes", 4, {PONG: 4}),
    "names of runs": ("run,score / sac-pong-s1,3 / sac-pong-s2,5 / ppo-pong-s1,7", "", "--naming {algorithm}-{task}-s{seed}", {"sac": 4, "ppo": 7}, {PONG: 2}),
    "numbered runs": ("run,task,score / A_1,pong,3 / A_2,pong,5 / B_1,pong,7", "", "--naming {algorithm}_{seed}", {"A": 4, "B": 7}, {PONG: 2}),
    "random names": ("Name,State,env,score / odd-sun-7,finished,pong,3 / red-sea-8,finished,pong,5", "", "--algorithm theirs", 4, {PONG: 2}),
    "a named step": ("task,x,return / pong,1,3 / pong,2,9", "", "--column step=X", 9, {PONG: 1}),
    "named episodes": ("task,seed,e,return / pong,1,0,3 / pong,1,1,5", "", "--column episode=e", 4, {PONG: 1}),
    "joined columns": ("algo,lr,task,score / A,1,pong,3 / A,2,pong,5", "", "--column algorithm=algo+lr", {"A 1": 3, "A 2": 5}, {PONG: 1}),
    "kept rows": ("lr,task,score / 0.001,pong,3 / 0.01,pong,5", "", "--where lr=1e-3", 3, {PONG: 1}),
    "an ignored column": ("lr,task,score / 1,pong,3 / 2,pong,5", "", "--ignore lr", 4, {PONG: 2}),
    "runs across": ("game,A seed 1,A seed 2,B seed 1 / pong,3,5,7", "--column seed=@header", "--naming '{algorithm} seed {seed}'", {"A": 4, "B": 7}, {PONG: 2}),
    "steps across without seeds": ("task,100k,500k / pong,3,5 / pong,4,6", "", "--column step=@header", 5.5, {PONG: 2}),
    "two scores": ("task,score,return / pong,3,4", "", "--column score=score", 3, {PONG: 1}),
    "two kinds of steps": ("task,step,timesteps,return / pong,1,4,3 / pong,2,8,9", "--at 4", "--column step=timesteps", 3, {PONG: 1}),
    "hours": ("task,hour,score / pong,1,3 / pong,2,9", "", "--ignore hour", 6, {PONG: 2}),
    "points beside semicolons": ("task;score / qbert;4.251 / qbert;3.913", "", "--decimal .", 4.082, {"atari/qbert": 2}),
    "iterations": ("task,epoch,return / pong,1,3 / pong,2,9", "--at 100", "--step-size 100", 3, {PONG: 1}),
    "a table of runs, whose Sweep is no task": ("Name,State,Sweep,gamma,eval/R / old-fog-1,finished,,0.9,3 / new-sky-2,finished,,0.9,5", "", "--column score=eval/R --algorithm theirs", 4, {"unnamed task": 2}),
    "everything at once": ("run,lr,epoch,perf / a,1,1,3 / a,1,2,9 / a,2,1,0 / b,1,1,5", "--at 10", "--task pong --algorithm A --column score=perf --where lr=1 --step-size 10", {"A": 4}, {PONG: 2}),
}  # fmt: skip


@pytest.mark.parametrize("name", ASKED)
def test_one_refusal_names_the_options_that_give_the_right_value(answered, name):
    table, options, needed, means, runs = ASKED[name]
    found = answered(lines(table), needed, options)
    assert found.means == (means if isinstance(means, dict) else {"theirs": means})
    assert next(iter(found.runs.values())) == runs


REFUSED = [
    ("algo,task,perf / A,pong,3", "", "Its columns are: algo, task, perf.*score column.*`--column score=NAME`"),
    ("algo,level,score / A,x,3", "", "algo, level, score.*names the task.*`--column task=NAME`.*`--task NAME`"),
    ("task,score / pong,3", "--column score=perf", "no column 'perf'. Its columns are: task, score"),
    ("task,score / pong,3", "--column reward=score", "unknown role 'reward'"),
    ("task,score / pong,3", "--column score", "'score' is incomplete"),
    ("task,score / pong,3", "--task boxing", "`--task boxing` is none of its own: pong"),
    ("task,score / pong,3", "--where task=x", "no row is left"),
    ("A,pong,0,10 / A,pong,1,12", "", "no header row"),
    ("A,x,0,10 / A,x,1,12", "--task pong", "no header row"),
    (",A,A,B / game,seed 1,seed 2,seed 1 / pong,1,2,3", "", "repeats another column's name"),
    ("task,mean,std / pong,3,1", "", "names a score column"),
    ("task,score / pong,3 ± 1", "", "line 2.*not a run"),
    ("task,test_return,eval_mean_reward / pong,3,4", "", "could be any of.*--column score=test_return"),
    ("task,metric,value / pong,loss,3", "", "names a score column"),
    ("task,x,return / pong,1,3 / pong,2,9", "", r"column 'x' \(1, 2\).*--column ROLE=x.*--ignore x"),
    ("task,episode,return / pong,1,3 / pong,2,9", "", "column 'episode'"),
    (",task,return / A,pong,3 / B,pong,9", "", "column 'unnamed"),
    ("task,kind,step,return / pong,a,1,3 / pong,b,2,9", "", "column 'kind'"),
    ("task,seed,lr,score / pong,1,1,3 / pong,1,2,9", "", "column 'lr'"),
    ("task,seed,lr,score / pong,1,1,3 / pong,1,2,9", "--ignore lr", "line 3: duplicate.*another score"),
    ("task,step,score / pong,1,3 / pong,2,4 / pong,1,5 / pong,2,6", "", "line 4: duplicate.*--column seed=NAME"),
    ("task,seed,step,mode,score / pong,1,1,eval,3 / pong,1,2,train,9", "", "column 'mode'"),
    ("task,a,b / pong,3,x", "--column algorithm=@header", "'x' is missing or no number.*--ignore b"),
    ("task,run,score / pong,a-1,3", "--naming {algorithm}_{seed}", "does not fit 'a-1'"),
    ("task,run,score / pong,a-1,3", "--naming {method}-{seed}", "needs some of {algorithm}"),
    ("task,seed,lr,score / pong,1,1,3 / pong,2,1,3 / pong,3,2,9 / pong,4,2,9", "", "column 'lr'"),
    ("task,seed,State,score / pong,1,finished,3 / pong,2,crashed,9", "", "State is crashed.*--where State=VALUE"),
    ("task,seed,step,score / pong,1,1,3 / pong,1,2,", "", "line 3: the score is missing"),
    ("task,seed,step,loss,score / pong,1,1,1,3 / pong,2,1,1,", "", "line 3: the score is missing"),
    ("task;score / pong;4,251 / pong;975", "", r"such as 4,251 \(line 2\).*--decimal"),
    ("task,score / qbert,4.250 / qbert,975", "", "decimals or thousands"),
    ("task,return / drawer-close-v2,310", "--normalize", "has a return, but this task is scored by its success"),
    ("task,score / drawer-close-v2,310", "--normalize", "success rate on this task lies between 0 and 1.*--percent"),
    ("task,score / walker_walk,4250", "--normalize", "between 0 and 1000"),
    ("task,score / walker_walk,0.85", "--normalize", "look normalised already.*--quantity normalized"),
    ("task,return,success / mw-push,,0.8 / walker_walk,400,", "", "cannot be aggregated as they are"),
    ("task,score / Ant-v4,5000", "--normalize", "no reference scores are known for 'Ant-v4'"),
    ("task,step,score / pong,0,3 / pong,500,9", "--at 100", "none stands for step 100; the last before it is at 0"),
    ("task,step,score / pong,60,3 / pong,70,9", "--at 100", "from step 60 to 70"),
    ("algo,task,step,score / A,pong,300,1 / A,pong,400,3 / B,pong,500,9", "", "end at different steps"),
    ('task,score / "pong,3 / pong,4', "", "quote left open"),
]


@pytest.mark.parametrize(("table", "options", "message"), REFUSED)
def test_a_refusal_says_what_settles_it(refusal, table, options, message):
    assert re.search(message, refusal(lines(table), options))


NOTED = [
    ("task,step,score / pong,60,1 / pong,80,3", "--at 100", "no evaluation at step 100.*at step 80"),
    ("task,seed,score / pong,0,10 / pong,mean,10", "", "rows whose seed is mean"),
    ("task\tscore / qbert\t4.251 / qbert\t3.912", "", "point in 4.251.*is read as a decimal point"),
    ("task,seed,lr,score / pong,1,1,3 / pong,2,2,9", "", "runs that differ in lr"),
    ("task,step,score / pong,2,3 / pong,4,4 / pong,1,5 / pong,3,6", "", "its steps go back"),
    ("task,seed,score / pong,0,10 / pong,1,12 / pong,Mittel,11", "", "rows whose seed is Mittel count as runs"),
    ("task,train_return / pong,3", "", "of training episodes"),
    ("task,score / Ant,3", "", "'Ant' is read as pybullet/ant"),
    ("task,score / Pong-v4,3 / ALE/Pong-v5,4", "", "all count as atari/pong"),
    ("task,score / walker_walk,4250", "", "between 0 and 1000"),
]


@pytest.mark.parametrize(("table", "options", "note"), NOTED)
def test_a_guess_is_never_silent(aggregate, table, options, note):
    assert re.search(note, aggregate(lines(table), options).notes)


def test_a_clean_table_gets_no_note_and_its_columns_are_named(aggregate):
    found = aggregate(lines("algo,env,seed,episode_reward,eval_reward / A,Pong,1,3,4 / A,Pong,2,5,6"))
    (reading,) = found.output["files"]
    assert reading["columns"] == {"algorithm": "algo", "task": "env", "seed": "seed", "score": "eval_reward"}
    assert (reading["unused"], reading["tasks"], found.notes) == (["episode_reward"], {"Pong": PONG}, "")
    assert found.output["measure"] == {"quantity": "return", "step": None}


@pytest.mark.parametrize(
    ("table", "options", "gap"),
    [
        ("task,return / walker_walk,30", "", None),
        ("task,score / walker_walk,30", "", None),
        ("task,return / walker_walk,30", "--normalize", 0.97),
        ("task,success / x,0.25", "", 0.75),
        ("task,score / x,0.25", "", None),
        ("task,score / x,0.25", "--quantity normalized", 0.75),
        ("task,score / x,0.25", "--quantity return", None),
    ],
)
def test_only_normalised_scores_have_an_optimality_gap(aggregate, table, options, gap):
    found = aggregate(lines(table), options).output["algorithms"]["theirs"]
    assert found["optimality_gap"]["value"] == pytest.approx(gap)


def test_the_order_of_rows_and_columns_changes_nothing(aggregate):
    rng = random.Random(0)
    rows = [
        {"algo": algo, "env": task, "seed": seed, "frame": step, "return": round(rng.uniform(0, 20), 2)}
        for algo in "AB"
        for task in ("pong", "boxing")
        for seed in range(3)
        for step in (50, 100)
    ]
    columns, results = list(rows[0]), []
    for _ in range(4):
        table = [columns, *([str(row[name]) for name in columns] for row in rows)]
        results.append(aggregate("\n".join(map(",".join, table))).output["algorithms"])
        rng.shuffle(rows)
        rng.shuffle(columns)
    final = [row["return"] for row in rows if (row["algo"], row["frame"]) == ("A", 100)]
    assert results[0]["A"]["mean"]["value"] == pytest.approx(sum(final) / 6)
    assert all(result == results[0] for result in results)
