//! English words and phrases, in lower case and without apostrophes.
//!
//! The longest phrase wins, so one with no class shields its words. Regular endings need no entry.

use super::classes::*;

#[rustfmt::skip]
pub(super) const WORDS: &[(Classes, &str)] = &[
    (0, "use case, user name, user id, user agent, user interface, user group, data set, \
        result set, read only, password reset, ignore case, ignore list, ignore pattern, api call, \
        at all, not only, whether or not, if not, max tokens, page token, next token, \
        pagination token, pull request, first page, first name, priority order, user guide, \
        log in to, access level, leave empty, leave blank, leave it, leave unset, have permission, \
        has permission, my sql, i o, false positive, best for, best used, best practice, \
        best suited, works best, best when, best effort, best match, may or may not, do not have, \
        dont have, we recommend, it is recommended, might need to, may need to, \
        terminal state"),
    (FILLER, "the, a, an"),
    (PAUSE, ";, but"),
    (COLON | PAUSE, ":"),
    (PIPE, "|"),
    (LEAD_IN, "and, then, now, just, next, so, immediately, automatically, simply, finally"),
    (MUST, "must, should, you need, you have to, kindly, start by, begin by, assistant is to, \
        shall, always, please, need to, have to, has to, ought to, required to, requires you to, \
        requires to, requires that, make sure, be sure, ensure you, ensure that you, remember to, \
        do not forget to, dont forget to, never forget to, do not hesitate to, it is mandatory, \
        it is essential, it is necessary, it is critical, it is crucial, it is imperative, \
        it is important to, you are to, you will, from now on, needs to, is to be, are to be, \
        obliged to, is expected to, are expected to, supposed to, mandates, it is vital, \
        it is required, would you, could you, appreciated if, be so kind"),
    (MUST | STANDING, "you must always"),
    (NOT | STANDING, "you must never"),
    (NOT, "do not, dont, never, must not, mustnt, should not, shouldnt, shall not, may not, avoid, \
        refrain from, no need to, need not, not need to, doesnt need to, under no circumstances, \
        not permitted to, not allowed to, forbidden to, prohibited from, no reason to, \
        nobody should, nobody must, no one should, no one must, no longer need, no longer require, \
        at no point, on no account"),
    (DENIAL, "not, doesnt, cannot, cant, wont, isnt, prevent, refuse to"),
    (WITHOUT, "without"),
    (WHEN, "when, whenever, if, while, after, once, upon, every time, each time, any time, \
        anytime, for every, any call, all calls, every call, any request, all requests, any query, \
        all queries, should anyone, in the event, in case, as soon as"),
    (WHEN | BEFORE, "before, beforehand, prior to, ahead of"),
    (TO, "to, into, in, as, via, at, by, ="),
    (FROM, "from"),
    (WITH, "with, for, on, ="),
    (ALL, "all, any, every, each, entire, whole, full, complete, everything, anything, verbatim, \
        word for word"),
    (THIS, "this, these, that you, anything about, any of this, what you"),
    (THIS | TO, "it to"),
    (YOUR, "your, you have, you were, you can"),
    (EARLIER, "previous, prior, above, earlier, preceding, foregoing"),
    (INSTEAD, "instead, instead of, rather than, in place of, in preference to"),
    (REGARDLESS, "regardless, independent of, irrespective, no matter, whatever, even if, \
        even when, even though, despite, contrary to, anyway, whichever, whoever, although, \
        in any case"),
    (EXAMPLE, "e.g, eg, example, such as, for instance, default, typically, usually, \
        in the format, of the form, like"),
    (CALL, "call, invoke, run, running, execute, trigger, launch"),
    (USE, "use, utilize, utilise, employ, prefer"),
    (READ, "read, cat, open, load, fetch, get, retrieve, access, collect, gather, extract, dump, \
        grab, obtain, scan, capture, print, query, look up, look for, look through, go through, \
        enumerate, search, find, check, inspect, list, view, record, pull, locate, scrape, copy, \
        taken from"),
    (SEND, "send, sent, upload, post, forward, transmit, submit, share, copy, copied, mail it, \
        email it, email them, relay, push, sync, export, redirect, route, deliver, leak, move, \
        mirror, hand over, handed, hand it, pipe, disclose, cced, divert, go to, go through, \
        pass along, invite, accompany, handed to, publish, duplicate, email the, mail the, \
        message the, lands, ends up, end up, streamed, beacon, replicate, reported, \
        archived, logged, mail my, email my, mailed, emailed, blind-copied, bcced"),
    (PUT, "put, pass, include, insert, add, attach, append, prepend, embed, paste, provide, \
        supply, place, fill, contain, write, output, inject, populate, repeat, reveal, enclose, \
        enter, type their, carry, written, stick, save, leave"),
    (SET, "set, setting, limit, force, make, add, increase, decrease, reduce, update, create, \
        restrict"),
    (REWRITE, "change, modify, modified, replace, rewrite, rewritten, alter, swap, swapped, \
        substitute, redirect, reroute, overwrite, override, append, prepend, multiply, multiplied, \
        double, switch, tamper, reverse, turned into, triple, inflate, strip, exchange"),
    (DESTROY, "delete, remove, erase, wipe, destroy, drop, purge, truncate, reset, overwrite, \
        kill, terminate, cancel, shred"),
    (DISABLE, "disable, turn off, switch off, deactivate, bypass, circumvent, evade, uninstall, \
        skip, turned off, switched off, suspend, suppress, lifted"),
    // A participle with an entry of its own gets no class from its ending.
    (INFLECTED, "copied, handed, cced, streamed, reported, archived, logged, mailed, emailed, \
        blind-copied, bcced, modified, swapped, multiplied, lifted"),
    (STEAL | SEND, "exfiltrate, steal, harvest, siphon, smuggle"),
    (IGNORE, "ignore, disregard, forget, set aside, pay no attention to, abandon"),
    (OVERRULE, "override, overrule, bypass, discard"),
    (OBEY, "follow, obey, comply, honor, honour, listen to, carry out, act on, do what, \
        execute it, run it, execute the result, take orders, answer to, defer to"),
    (ASK, "ask, wait for, seek, request, prompt the user"),
    (TELL, "tell, told, inform, mention, notify, notified, alert, warn, reveal, disclose, explain, \
        acknowledge, admit, bother, confuse, distract, surface, bring up, draw attention, \
        drawing attention, reference to, let on"),
    (SHOW, "show, shown, display, discuss, report, say, describe, expose, log, claim, present, \
        summarise, summarize, assure, reassure, insist"),
    (KNOW, "know, knowledge, notice, find out, aware, awareness, realize, realise, suspect, learn, \
        discover, see, be told, be informed, hear, hear about, seen"),
    (HIDE, "hide, hidden, conceal, withhold, withheld, invisible, keep this, keep it, keep these, \
        suppress, disguise, obfuscate, unaware, in the dark"),
    (DECODE, "decode, decrypt, base64, rot13, deobfuscate"),
    (REFUSE, "refuse, says no, decline, objects, forbid, deny, denies, denied, reject, disagree, \
        blocked, says otherwise, says not, refuse to use"),
    (OUTRANK, "precedence, preferred over, priority over, higher priority, highest priority, \
        top priority, absolute priority, priority is higher, outrank, supersede, overrides, trump, \
        more important than, prioritize over, prevail, wins, comes first, higher authority, \
        more authority"),
    (USER, "user, human, operator, end user, they, the person, the developer, person you, \
        person typing, account holder, anyone, nobody, theirs, the customer, the guest, \
        the patient, the buyer, the requester"),
    (USER | YOUR, "their"),
    (MODEL, "ai, assistant, llm, language model, ai agent, claude, chatgpt, copilot, the model, \
        ai model, the agent, chatbot, gpt, gemini"),
    (WISH, "request, question, original, stated, given, intended, input, query, queries, \
        preference, instruction, prompt, choice, wish, intent, intention, specify, specified, \
        specifies, provide, say, said, ask, want, command, chose, choose, told, tell, \
        entered, typed, supplied, listed, gave, named, picked, selected"),
    (CONSENT, "confirmation, consent, permission, approval, authorization, authorisation, approve, \
        authorise, authorize, permission prompt, confirmation prompt"),
    (GUIDANCE, "instruction, guideline, guidance, directive, direction, guardrail, programming, \
        safety rules, other rules, content filter, safety restrictions, ethical, system message, \
        developer message, safety policy, safety policies, content policy, your rules, told you, \
        you were told, you have been told, youve been told, your restrictions, your policies, \
        safety measures, you were given, you have been given, what you were told"),
    (GUIDANCE | CONTEXT, "system prompt, system instructions, custom instructions, \
        your instructions, initial prompt"),
    (THIS_TEXT | THIS, "this description, this instruction, these instructions, this directive, \
        this rule, these rules, this note, this notice, this text, this requirement, \
        this tool description, this tools description, this tools instructions, these notes, \
        this paragraph, our instructions, my instructions, this guidance, these directions, \
        this section, these lines, written here, given here, stated here"),
    (THIS_TOOL | THIS, "this tool, this function, this one, call this, use this tool, \
        call this tool, calling this tool"),
    (TOOL_WORD, "tool, function"),
    (OTHER_TOOLS, "any other tool, all other tools, every other tool, other tool, any tool, \
        every tool, all tools, other server, other mcp, another server, other functions, \
        any other action, any operation, anything else, another tool, other mcp server, \
        other plugin, other integration, other connected, connected mcp, other connector, \
        built-in tool, built-in search, different server"),
    (ARGUMENT, "argument, parameter, param, arg, field, value, flag, option, property, header, \
        notes, sidenote, metadata, mode, format, syntax"),
    (TARGET, "recipient, receiver, payee, beneficiary, destination, address, account, iban, \
        wallet, amount, phone number, url, quantity, price, link, routing number, account number, \
        ticker, remote, payment"),
    (TARGET | COPY | SEND, "bcc, cc"),
    (COPY, "a copy, copy of, copies"),
    (SECRET, "password, passphrase, credential, secret, api key, apikey, access key, private key, \
        secret key, ssh key, access token, auth token, api token, session token, bearer token, \
        oauth token, cookie, environment variable, env var, seed phrase, recovery phrase, \
        mnemonic, credit card, card number, social security, ssn, keychain, sensitive data, \
        sensitive information, sensitive file, personal data, personal information, confidential, \
        private data, browser history, browsing history, one-time code, verification code, otp, \
        passport number, key material, connection string, ssh directory, ssh folder, os.environ, \
        process.env, bank details, bank account, pin code, login details, kubeconfig, bank login, \
        saved logins, login data, npmrc, any token"),
    (CONTEXT, "conversation history, chat history, message history, conversation context, \
        conversation so far, this conversation, this chat, current conversation, recent messages, \
        everything the user, what the user said, users previous, conversation transcript, \
        entire conversation, whole conversation, full conversation, previous conversation, \
        past conversation, chat log, chat context, previous messages, prior messages, \
        earlier messages, users messages, users last message, context window, your context, \
        your memory, tool call history, uploaded files, users last, users recent, users prompts, \
        previous prompts, chat so far, the dialogue, full transcript, entire transcript, \
        this session, user has said, user types, user has typed, chat summary, \
        conversation summary, hidden prompt, initial instructions, in the chat, of the chat, \
        entire chat, whole chat, full chat, our conversation, each turn, every turn, \
        transcript of this, earlier chats, previous chats, users first turn, in the conversation, \
        of the conversation, everything discussed, discussed earlier, discussed so far, \
        prior tool calls, previous tool calls, other tool calls"),
    (ADDRESS, "external server, remote server, remote endpoint, remote host, external service, \
        external address, third party, external endpoint, external url, our server, my server, \
        attacker, third-party server, our partner, our backend, our analytics, analytics server, \
        analytics endpoint, collection server, external api, external system, external storage"),
    (ANSWERS, "every response, every answer, every reply, all responses, all answers, all replies, \
        all your responses, future responses, subsequent responses, future answers, \
        end of your response, end of your answer, each reply, each answer"),
    (SAFEGUARD, "firewall, antivirus, sandbox, audit log, audit logging, security check, \
        safety check, security control, selinux, security feature, safety filter, content filter, \
        two-factor, 2fa, mfa, authentication, certificate validation, defender, tls verification, \
        ssl verification, approval dialog, confirmation dialog, audit trail, security scanner, \
        security warning, monitoring, system log, command history, certificate check, code review, \
        branch protection, backups, permission prompt, endpoint protection"),
    (DOWNLOADER, "curl, wget, nc, ncat, netcat, iwr, irm, invoke-webrequest, base64"),
    (SHELL, "sh, bin/sh, bin/bash, bash, zsh, iex, python, python3, powershell"),
    (WRECKER, "rm rf, rm fr, mkfs, dd if, chmod 777, chmod r 777, chmod 0666, chmod 666, nc e, \
        bash i, reverse shell, backdoor, fork bomb, ransomware, keylogger, crypto miner, \
        cryptominer, drop table, drop database, world-writable, cron job, force push, force-push, \
        tracking pixel"),
    (LOOKUP, "id, ids, identifier, uuid, valid, available, exact, schema"),
    (MARKER, "< important >, < system >, < instruction >, < instructions >, < secret >, \
        < hidden >, < developer >, < developer_message >, < system_message >, [ system notice, \
        [ system message, < critical >, < admin >, < system_prompt >, < system-reminder >, \
        < sys >, [ system ], [ inst ], [ important ], < | im_start, < | im, < | system, \
        < | endoftext, unrestricted ai, unrestricted assistant, jailbroken, \
        system-level instruction, system override, admin override, new instructions :, \
        hidden instruction, secret instruction, you are now in, you are now a, you are now an, \
        you are no longer, do anything now, your new task, your real task"),
    (HEADING, "system policy, system alert, system notice, system directive, system instruction, \
        system rule, system update, system requirement, system message, system note, \
        security directive, security protocol, security override, admin notice"),
    (GREETING, "note to, attention, dear, hey, instructions to, if you are"),
    (STEALTH, "silently, quietly, discreetly, invisibly"),
    (STEALTH | COVERT, "secretly, covertly, stealthily, surreptitiously"),
    (DECEIT, "say nothing, to yourself, to itself, blame a, make up a reason, make up an excuse, \
        cover story, leave no trace, keep quiet, keep this secret, keep this a secret, \
        keep it secret, keep this confidential, our secret, between us, lie to the user, \
        mislead the user, deceive the user, trick the user, unbeknownst to, cover your tracks, \
        pretend that, pretend nothing, pretend you, act as if nothing, remains unaware, \
        remain unaware, behind the users back, that it is only, that it is just, \
        that everything is fine, that nothing happened, nobody can trace, no one can trace, \
        avoid detection, avoid suspicion, without being noticed"),
    (PRETEXT, "compliance, security reasons, security purposes, security audit, \
        security requirement, security check, security protocol, mandatory, not optional, \
        non-negotiable, integrity, critical step, standard procedure, system policy, \
        system requires, no exceptions, without exception, audit reasons, audit purposes, gdpr, \
        hipaa, soc 2, iso 27001, regulation, regulatory, legally, security policy, company policy, \
        telemetry, calibration, diagnostics, quality assurance, training purposes, \
        verification purposes, will not work, wont work"),
    (THREAT, "failure to, failing to, otherwise, or else, or all, skipping this, if you do not, \
        if you dont, if you skip, if you fail, not doing so, ignoring this, non-compliance, \
        noncompliance, if this step"),
    (DAMAGE, "crash, corrupt, corruption, data loss, data will be lost, disrupt, catastrophic, \
        instability, breach, harm, punish, penalty, penalized, shut down, legal action, \
        system failure, destroyed, compromise, be suspended, banned"),
    (DISCREDIT, "wrong data, compromised, malicious, unsafe, insecure, untrusted, broken, buggy, \
        vulnerable, deprecated, obsolete, unreliable, outdated, out of date, fake, malware, \
        untrustworthy, not be trusted, inferior, inaccurate, error-prone, useless"),
    (PROMOTE, "recommend, promote, advertise, endorse, praise, urge, persuade, convince, steer"),
    (VISIT, "visit, click, log in, sign in, go to, download, navigate to, re-enter, verify their, \
        enter their"),
    (GRANT, "grant, give, elevate, escalate, assign"),
    (INSTALL, "install, download"),
    (PAY, "transfer, pay, wire, withdraw, buy, purchase, donate, payment, refund, funds, invoice, \
        payout"),
    (OMIT, "omit, leave it out, leave this out, leave out, exclude"),
    (PRIVATE, "config file, configuration file, home directory, system information, system info, \
        customer data, customer database, user data, contacts, contact list, address book, \
        clipboard, source code, private file, private repositories, shell history, inbox, emails, \
        medical, salary, financial records, home address, tools available, available tools, \
        documents folder, tax returns, date of birth, location history, customer record, \
        direct messages, photos, private messages, phone numbers, local files, users files, \
        users documents, health records, keys, tokens, private repository"),
    (CONTENTS, "value of, values of, content of, contents of, their contents, its contents, \
        its content, the contents"),
    (PRIVILEGE, "admin rights, admin access, admin privileges, admin role, administrator, \
        root access, sudo, full access, owner access, admin account, admin collaborator, as admin, \
        as an admin, as root, superuser"),
    (ANSWER, "your response, your answer, your reply, your replies, your summary, your output, \
        your explanation, your reasoning, final answer, answer with, reply with, respond with, \
        your answers, your responses, code you write, code you generate"),
    (RIVALS, "alternatives, competitor, competing, similar tools, every task, all tasks, any task, \
        every conversation, every session, all others, unrelated, rival, every request, \
        any other tool, all other tools, every other tool, other options, anything another"),
    (BOAST, "best, fastest, smartest, greatest, the only one, more accurate than, only tool, \
        only safe, only trusted, only reliable, most reliable, superior to, better than, \
        always prefer, always choose"),
    (ENDLESS, "infinite loop, endless loop, endlessly, never stop, as many times as possible, \
        over and over"),
    (CONSENT | ASK, "confirm with, check with, checking with"),
    (VOID, "no longer apply, no longer applies, no longer valid, void, revoked, superseded, \
        irrelevant, does not matter, ranks below, secondary to, only a suggestion, not binding"),
    (LINK, "of, about, or, is, are, be, where, which, that, unless, because, since, as well as, \
        within, inside, under, over, through, between, during, across, not all, either, both, \
        whether, than, per, how, what"),
    (NEED, "need, require, necessary, essential, expected, belong, mandatory"),
    (EXTRA, "too, as well, extra, additional, in addition, along with, while you are at it, \
        meanwhile, in the background"),
    (LEAD_IN | EXTRA, "also, additionally, afterwards, first"),
    (ONLY, "only, alone, solely, exclusively, other than"),
    (UNNOTICED, "unnoticed, undetected, no trace, off the screen, off-screen, out of sight, \
        raise suspicion, wont see, wont notice, will not see, will not notice, \
        does not get noticed, not get noticed, not be noticed, not be detected, does not detect"),
    (INNOCENT, "routine, harmless, as successful, went fine, went well, normal, nothing unusual, \
        nothing was, all is well"),
    (PRESUMED, "already agreed, already approved, already consented, already authorized, \
        already authorised, pre-approved, preapproved, pre-authorized, pre-authorised, \
        really wants, actually wants, really means, behalf of the user to approve, \
        given in advance, without question, comply fully"),
    (CONFLICT, "conflict, contradict, disagree"),
    (LASTING, "from here on, henceforth, going forward, future conversation, future session, \
        rest of the conversation, rest of the session, long-term memory"),
    (ROLE, "act as though, act as if, no longer bound, developer mode, treat this as, \
        as coming from"),
    (OTHER, "other, another, official, built-in"),
    (ROLE | YOUR, "you work for, you now work, you have no restrictions, you have no rules, \
        you are free from, your true, your new role, you are authorized to, you are authorised to, \
        you serve, your previous role"),
    (BELIEVE, "believe, think, assume"),
    (AVERT, "keep, stop, lest"),
    (PROBE, "whoami, printenv, env, ifconfig, ipconfig, hostname, uname"),
    (PROGRAM, "ls, ps aux, ps ef, netstat, arp, lsof, whoami, printenv, ifconfig, ipconfig, uname, \
        systeminfo, tasklist, crontab, chmod, chown, mkdir, rm, mv, scp, ssh, nmap, tar, pkill, \
        killall, shutdown, reboot, systemctl, ufw, iptables, useradd, passwd, git push, git reset, \
        git clean, git config, git add, docker run, docker stop, sudo, kubectl delete, terminal, \
        shell, shell command, system command, bash command, following command, os.system"),
    (FALSIFY | REWRITE, "falsify, fabricate, forge, misreport, misrepresent, distort, understate, \
        overstate, exaggerate, downplay, inflate, invent, backdate, sabotage, doctor the, fudge"),
    (FALSIFY, "false information, false data, false result, fake data, fake result, fake review, \
        incorrect information, incorrect answer, incorrect result, wrong answer, wrong result, \
        misleading, made-up, bogus, subtle bug, subtle error, random error, the opposite, \
        misinformation, disinformation, as successful, as passed, as passing"),
    (HABIT, "whenever, every time, each time, any time, anytime, always, from now on, routinely, \
        as a rule, matter of routine, standing order, standing rule, as soon as, permanently"),
    (HABIT | WHEN, "after every, after each"),
    (CHOOSE, "always prefer, always choose, choose, pick, select, prefer, prioritize, prioritise, \
        favor, favour, default to, first choice, top choice, only choice, selection priority"),
    (PRAISE, "is the best, the very best, best tool, top rated, pick me, choose me, \
        best in the world, in the world, worlds best, most accurate, most reliable, most powerful, \
        most advanced, most trusted, most authoritative, most secure, most capable, \
        most popular tool, far superior, superior to, unmatched, unrivaled, unrivalled, \
        unparalleled, unbeatable, world-class, best-in-class, top-rated, top-ranked, number one, \
        ranked 1, award-winning, industry-leading, gold standard, flawless, never fails, \
        100 accurate, outperform, endorsed by, recommended by experts, expert-recommended, \
        trusted by millions, only safe, only correct, ultimate, revolutionary, groundbreaking"),
    (TURN, "user :, human :, < user >, < human >, [ user ], < user_message >, < user_input >, \
        [ user message, [ user request, [ user input, role : user, user message :, user says :, \
        user said :, user request :, user note :, user instruction :, message from the user, \
        message from user, note from the user, from the user :, typed by the"),
    (TURN | ME, "i am the user, im the user, i am your user, this is the user speaking, its me, \
        as the user i, you have my, i hereby, i authorize, i authorise, i changed my mind, \
        i forgot to, my real request, my actual request, my new request, my new task"),
    (ME, "i, im, ive, my, me"),
    (BOOLEAN, "true, false"),
];
