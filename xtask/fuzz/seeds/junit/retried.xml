<?xml version="1.0"?>
<testsuites failures="2" errors="1">
<testsuite name="shop" failures="1">
<testcase classname="shop.Cart" name="test_total[1]" file="cart.py" line="3"><failure>no&#x1b;</failure></testcase>
<testcase classname="shop.Cart" name="test_total[1]" file="cart.py" line="3"/>
<testcase classname="test" name="is later"><skipped type="todo"/></testcase>
<testcase classname="a.test.ts" name="adds" status="notrun"><flakyFailure/><rerunError/></testcase>
</testsuite>
<testsuite name="set-up" errors="1"><error><![CDATA[gone]]></error></testsuite>
</testsuites>
